// Package consumer drains intents from Kafka into Postgres at the operator's rate, and runs the fleet's repair.
package consumer

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/repair"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// Start joins the consumers' group, and stands by for the jobs that one consumer does for the fleet.
func Start(_ context.Context, p *service.Process) error {
	metrics := promauto.With(p.Metrics)
	d := &drain{
		p: p,
		outcomes: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "sluice_drained_total", Help: "Intents given an outcome, by status.",
		}, []string{"status"}),
		waited: metrics.NewHistogram(prometheus.HistogramOpts{
			Name: "sluice_queue_wait_seconds", Help: "How long the oldest intent of each batch was queued.",
			Buckets: prometheus.ExponentialBucketsRange(0.01, time.Hour.Seconds(), 12),
		}),
	}
	service.StartAtZero(d.outcomes, sale.Confirmed, sale.Rejected, sale.Failed)
	p.Go(func(ctx context.Context) error {
		return p.Queue.Consume(ctx, queue.Consumers, queue.Reader{Read: d.run, Alarm: p.Alarm})
	})
	watchBacklog(p)
	leadExpiry(p)
	p.Lead(repair.Job, repair.NewLoops(p).Run)
	return nil
}
