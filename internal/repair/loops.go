// Package repair keeps Redis true to Postgres and Kafka. Every step is safe to repeat, and to run beside the sale.
package repair

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/outbox"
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
	// outboxAlarm spaces out an alarm whose cause is met in every round.
	outboxAlarm rate.Sometimes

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
	return &Loops{p: p, doubts: map[int64]*doubt{}, mends: mends, outboxAlarm: rate.Sometimes{Interval: time.Minute}}
}

// Run runs the loops until ctx ends. None waits for another.
func (l *Loops) Run(ctx context.Context) {
	var loops sync.WaitGroup
	every := func(what string, interval time.Duration, step func(context.Context) error) {
		loops.Go(func() { retry.Every(ctx, l.p.Log, what, interval, step) })
	}
	every("relay the outbox", 500*time.Millisecond, l.relay)
	every("rebuild sales", 100*time.Millisecond, l.reopen)
	every("settle claims", time.Second, l.settleClaims)
	every("compare counts", time.Second, l.compareCounts)
	every("archive sales", time.Second, l.archive)
	loops.Wait()
}

func (l *Loops) relay(ctx context.Context) error {
	err := l.p.Outbox.Relay(ctx)
	if errors.Is(err, outbox.ErrUnreadable) {
		l.outboxAlarm.Do(func() { _ = l.p.Raise(ctx, fmt.Sprintf("The outbox keeps what it cannot send, as %v", err)) })
	}
	return err
}

func (l *Loops) count(action string, n int) { l.mends.WithLabelValues(action).Add(float64(n)) }
