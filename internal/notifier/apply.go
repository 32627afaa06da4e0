package notifier

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

type applier struct {
	p       *service.Process
	applied prometheus.Counter
}

func newApplier(p *service.Process) *applier {
	return &applier{p, promauto.With(p.Metrics).NewCounter(prometheus.CounterOpts{
		Name: "sluice_events_applied_total", Help: "Events that changed a record in Redis.",
	})}
}

// run applies the events of one assignment of partitions.
func (a *applier) run(ctx context.Context, feed *queue.Feed) {
	for {
		messages := feed.Take(ctx, gate.MaxBatch)
		if len(messages) == 0 || retry.Until(ctx, a.p.Log, "apply events", func() error { return a.apply(ctx, messages) }) != nil {
			return
		}
		feed.Done(messages)
	}
}

func (a *applier) apply(ctx context.Context, messages []queue.Message) error {
	orders := make([]sale.Order, 0, len(messages))
	var unreadable error
	for _, m := range messages {
		switch order, err := sale.ParseEvent(m.Value); {
		case errors.Is(err, sale.ErrNewerFormat):
			return err // it stays in Kafka for a notifier that can read it
		case err != nil:
			unreadable = fmt.Errorf("offset %d of partition %d: %w", m.Offset, m.Partition, err)
		default:
			orders = append(orders, order)
		}
	}
	changed, err := a.p.Gate.Apply(ctx, orders)
	a.applied.Add(float64(changed))
	if err == nil {
		a.p.Tracer.Applied(orders)
	}
	if err == nil && unreadable != nil {
		// No state is lost with it: an event only repeats what Postgres holds.
		_ = a.p.Raise(ctx, fmt.Sprintf("Something else writes to the events topic. Skipped %v", unreadable))
	}
	return err
}
