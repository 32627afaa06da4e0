package webhook

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

const measureEvery = 2 * time.Second

// Status tells how each endpoint is doing. It reads only the stores, so it is right while no notifier runs.
func Status(ctx context.Context, p *service.Process) ([]sale.WebhookStatus, error) {
	all := []sale.WebhookStatus{}
	endpoints, err := p.Ledger.Endpoints(ctx)
	if err != nil || len(endpoints) == 0 {
		return all, err
	}
	bounds, err := p.Queue.Bounds(ctx, sale.Events)
	if err != nil {
		return all, err
	}
	for _, e := range endpoints {
		spans := bounds.At(e.Offsets)
		age, err := p.Queue.OldestAge(ctx, sale.Events, spans)
		if err != nil {
			return all, err
		}
		stored, err := p.Ledger.CountDeliveries(ctx, e.ID)
		if err != nil {
			return all, err
		}
		status := sale.WebhookStatus{
			ID: e.ID, URL: e.URL, Lag: spans.Lag() + stored.Waiting,
			OldestSeconds: max(age.Seconds(), stored.OldestSeconds), Breaker: "closed", GaveUp: stored.GaveUp,
		}
		if e.BreakerOpen {
			status.Breaker = "open"
		}
		all = append(all, status)
	}
	return all, nil
}

type metrics struct {
	attempts                     *prometheus.CounterVec
	lag, oldest, breaker, gaveUp *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	gauge := func(name, help string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"webhook"})
	}
	return &metrics{
		attempts: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "sluice_webhook_attempts_total", Help: "Requests to an endpoint, by result: delivered, failed or gave_up.",
		}, []string{"webhook", "result"}),
		lag:     gauge("sluice_webhook_lag", "Events that the endpoint has yet to get."),
		oldest:  gauge("sluice_webhook_oldest_seconds", "How long the oldest of them has waited."),
		breaker: gauge("sluice_webhook_breaker_open", "1 while the endpoint gets only probes."),
		gaveUp:  gauge("sluice_webhook_gave_up", "Deliveries that wait for `sluice webhook retry`."),
	}
}

// watch keeps the gauges fresh until ctx ends. Only the leader has them, so a sum over the fleet is right.
func (m *metrics) watch(ctx context.Context, p *service.Process) {
	shown := map[string]bool{}
	show := func(all []sale.WebhookStatus) {
		gone := shown
		shown = map[string]bool{}
		for _, s := range all {
			shown[s.ID] = true
			delete(gone, s.ID)
			m.lag.WithLabelValues(s.ID).Set(float64(s.Lag))
			m.oldest.WithLabelValues(s.ID).Set(s.OldestSeconds)
			m.breaker.WithLabelValues(s.ID).Set(service.Flag(s.Breaker == "open"))
			m.gaveUp.WithLabelValues(s.ID).Set(float64(s.GaveUp))
		}
		for id := range gone {
			for _, gauge := range []*prometheus.GaugeVec{m.lag, m.oldest, m.breaker, m.gaveUp} {
				gauge.DeleteLabelValues(id)
			}
		}
	}
	defer show(nil)
	retry.Every(ctx, p.Log, "measure the webhooks", measureEvery, func(ctx context.Context) error {
		all, err := Status(ctx, p)
		if err != nil {
			all = nil // no figure is better than a stale one
		}
		show(all)
		return err
	})
}
