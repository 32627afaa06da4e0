package consumer

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/service"
)

// watchBacklog keeps gauges of the whole fleet's work. Every consumer shows the same values, so take their max.
func watchBacklog(p *service.Process) {
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(p.Metrics).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	var (
		backlog = gauge("sluice_backlog", "Intents in Kafka that the consumers have yet to finish.")
		oldest  = gauge("sluice_backlog_oldest_seconds", "Age of the oldest intent in the backlog.")
		events  = gauge("sluice_events_backlog", "Events in Kafka that the notifiers have yet to apply.")
		failed  = gauge("sluice_failed_orders", "Orders that wait to be replayed or discarded.")
		rate    = gauge("sluice_drain_rate", "The rule drain_rate; 0 is uncapped.")
		paused  = gauge("sluice_drain_paused", "1 while the rule drain_paused is on.")
		most    = gauge("sluice_max_backlog", "The rule max_backlog.")
	)
	p.Every("measure the backlog", 2*time.Second, func(ctx context.Context) error {
		rules := p.Catalog.Rules()
		rate.Set(float64(rules.DrainRate))
		paused.Set(service.Flag(rules.DrainPaused))
		most.Set(float64(rules.MaxBacklog))
		intents, err := p.Queue.Spans(ctx, queue.Consumers)
		if err != nil {
			return err
		}
		backlog.Set(float64(intents.Lag()))
		age, err := p.Queue.OldestAge(ctx, queue.Consumers.Topic, intents)
		if err != nil {
			return err
		}
		oldest.Set(age.Seconds())
		spans, err := p.Queue.Spans(ctx, queue.Notifiers)
		if err != nil {
			return err
		}
		events.Set(float64(spans.Lag()))
		count, err := p.Ledger.FailedCount(ctx)
		if err == nil {
			failed.Set(float64(count))
		}
		return err
	})
}
