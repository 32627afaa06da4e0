// Package repair keeps Redis true to Postgres and Kafka. Every step is safe to repeat, and to run beside the sale.
package repair

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// Job names the lease under which one consumer runs the loops for the fleet.
const Job = "repair"

// Loops mend what a crash or an outage left undone, without an operator.
type Loops struct {
	p     *service.Process
	mends *prometheus.CounterVec

	// passed is how far the consumers had got one round ago, and doubts are the sales whose counts disagree.
	passed []sale.Place
	doubts map[int64]*doubt
}

// NewLoops prepares the loops.
func NewLoops(p *service.Process) *Loops {
	metrics := promauto.With(p.Metrics)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "sluice_sales_closed_for_rebuild", Help: "Sales that are closed until Redis is rebuilt.",
	}, func() float64 { return float64(len(Closed(p))) })
	mends := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_repairs_total", Help: "What repair did: claims republished, outcomes applied, sales rebuilt or merged, stock set.",
	}, []string{"action"})
	service.StartAtZero(mends, "republished", "applied", "rebuilt", "merged", "stock")
	return &Loops{p: p, doubts: map[int64]*doubt{}, mends: mends}
}

// Run runs the loops until ctx ends. None waits for another.
func (l *Loops) Run(ctx context.Context) {
	var loops sync.WaitGroup
	every := func(what string, interval time.Duration, step func(context.Context) error) {
		loops.Go(func() { retry.Every(ctx, l.p.Log, what, interval, step) })
	}
	every("relay the outbox", 500*time.Millisecond, l.p.Outbox.Relay)
	every("rebuild sales", 100*time.Millisecond, l.reopen)
	every("settle claims", time.Second, l.settleClaims)
	every("compare counts", time.Second, l.compareCounts)
	every("archive sales", time.Second, l.archive)
	loops.Wait()
}

func (l *Loops) count(action string, n int) { l.mends.WithLabelValues(action).Add(float64(n)) }
