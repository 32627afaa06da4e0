package consumer

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/service"
)

const measureEvery = 2 * time.Second

type gauge struct{ name, help string }

// watchBacklog keeps gauges of the whole fleet's work. Every consumer shows the same values, so take their max.
func watchBacklog(p *service.Process) {
	watch(p, "the rules", func(context.Context) ([]float64, error) {
		rules := p.Catalog.Rules()
		return []float64{float64(rules.DrainRate), service.Flag(rules.DrainPaused), float64(rules.MaxBacklog)}, nil
	},
		gauge{"sluice_drain_rate", "The rule drain_rate; 0 is uncapped."},
		gauge{"sluice_drain_paused", "1 while the rule drain_paused is on."},
		gauge{"sluice_max_backlog", "The rule max_backlog."})

	watch(p, "the backlog", lagOf(p.Queue, queue.Consumers),
		gauge{"sluice_backlog", "Intents in Kafka that the consumers have yet to finish."},
		gauge{"sluice_backlog_oldest_seconds", "Age of the oldest intent in the backlog."},
		gauge{"sluice_partitions", "Partitions of the intents topic: the most consumers that can have work."})

	watch(p, "the events", lagOf(p.Queue, queue.Notifiers),
		gauge{"sluice_events_backlog", "Events in Kafka that the notifiers have yet to apply."},
		gauge{"sluice_events_oldest_seconds", "Age of the oldest event that the notifiers have yet to apply."})

	watch(p, "what waits in Postgres", func(ctx context.Context) ([]float64, error) {
		failed, err := p.Ledger.FailedCount(ctx)
		if err != nil {
			return nil, err
		}
		ages, err := p.Ledger.Ages(ctx)
		return []float64{float64(failed), ages.OutboxSeconds, ages.LastAlarmUnix}, err
	},
		gauge{"sluice_failed_orders", "Orders that wait to be replayed or discarded."},
		gauge{"sluice_outbox_oldest_seconds", "Age of the oldest message that Postgres still owes to Kafka."},
		gauge{"sluice_last_alarm_timestamp_seconds", "When any process last raised an alarm, or 0."})
}

func lagOf(q *queue.Queue, group queue.Group) func(context.Context) ([]float64, error) {
	return func(ctx context.Context) ([]float64, error) {
		spans, err := q.Spans(ctx, group)
		if err != nil {
			return nil, err
		}
		age, err := q.OldestAge(ctx, group.Topic, spans)
		return []float64{float64(spans.Lag()), age.Seconds(), float64(len(spans))}, err
	}
}

// watch gives the gauges read's values, in order. While read fails they are absent,
// since one cut-off consumer's stale value would otherwise be the fleet's max.
func watch(p *service.Process, what string, read func(context.Context) ([]float64, error), gauges ...gauge) {
	shown := make([]*prometheus.GaugeVec, len(gauges))
	for i, g := range gauges {
		shown[i] = promauto.With(p.Metrics).NewGaugeVec(prometheus.GaugeOpts{Name: g.name, Help: g.help}, nil)
	}
	p.Every("measure "+what, measureEvery, func(ctx context.Context) error {
		values, err := read(ctx)
		for i, g := range shown {
			if err != nil {
				g.Reset()
			} else {
				g.WithLabelValues().Set(values[i])
			}
		}
		return err
	})
}
