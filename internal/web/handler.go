package web

import (
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/sale"
)

// Handler answers a request, or returns why not.
type Handler func(http.ResponseWriter, *http.Request) error

// Meter turns handlers into routes that are counted and timed.
type Meter struct {
	log      *slog.Logger
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

// NewMeter registers the metrics of all of a process's routes.
func NewMeter(registry prometheus.Registerer, log *slog.Logger) *Meter {
	metrics := promauto.With(registry)
	return &Meter{
		log: log,
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "sluice_requests_total", Help: `Requests by route, and by refusal code or "ok".`,
		}, []string{"route", "code"}),
		seconds: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "sluice_request_seconds", Help: "Time to answer the requests that were not refused.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}, []string{"route"}),
	}
}

// Route wraps a handler. An error that is no refusal is logged, and the client is only told to try again.
func (m *Meter) Route(name string, handle Handler) http.HandlerFunc {
	ok, seconds := m.requests.WithLabelValues(name, "ok"), m.seconds.WithLabelValues(name)
	// Prometheus sees no rise in a series' first sample, and a sale can be over within one scrape.
	refusals := make(map[sale.Code]prometheus.Counter, len(kinds))
	for code := range kinds {
		refusals[code] = m.requests.WithLabelValues(name, string(code))
	}
	sometimes := &rate.Sometimes{Interval: time.Second}
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		err := handle(w, r)
		if err == nil {
			ok.Inc()
			seconds.Observe(time.Since(start).Seconds())
			return
		}
		refusal, refused := errors.AsType[*sale.Refusal](err)
		if !refused {
			refusal = sale.Refuse(sale.Unavailable)
			sometimes.Do(func() { m.log.Warn("cannot answer", "route", name, "error", err) })
		}
		refusals[refusal.Code].Inc()
		Refuse(w, refusal)
	}
}
