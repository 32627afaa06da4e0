package service

import (
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/web"
)

func (p *Process) opsHandler() http.Handler {
	metrics := promauto.With(p.Metrics)
	p.alarms = metrics.NewCounter(prometheus.CounterOpts{Name: "sluice_alarms_total", Help: "Alarms raised, such as for messages that Kafka dropped unread."})
	for store, breaker := range p.stores() {
		labels := prometheus.Labels{"store": store}
		metrics.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "sluice_breaker_open", Help: "1 while calls to the store fail at once.", ConstLabels: labels,
		}, func() float64 { return Flag(!breaker.Closed()) })
		metrics.NewCounterFunc(prometheus.CounterOpts{
			Name: "sluice_store_errors_total", Help: "Calls that the store failed or did not answer.", ConstLabels: labels,
		}, func() float64 { return float64(breaker.Failures()) })
	}
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "sluice_revision", Help: "The latest change of a rule or a sale that this process has heard of.",
	}, func() float64 { return float64(p.Catalog.Revision()) })
	runtime := prometheus.NewRegistry()
	runtime.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(runtime).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "sluice_ready", Help: "1 while the process serves; 0 while it starts or stops.",
		ConstLabels: prometheus.Labels{"role": p.service, "version": Version()},
	}, func() float64 { return Flag(p.ready.Load()) })

	router := web.NewRouter()
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	router.Get("/readyz", p.readiness)
	router.Handle("/metrics", promhttp.HandlerFor(prometheus.Gatherers{p.Metrics, runtime}, promhttp.HandlerOpts{}))
	// Not pprof's cmdline, which would show secrets given as flags.
	router.Get("/debug/pprof/profile", pprof.Profile)
	router.Get("/debug/pprof/*", pprof.Index)
	return router
}

// readiness stays 200 through a store's outage. Every replica shares the outage, and each can still show
// the sale and give a clear refusal, which is better than a balancer with nobody to ask.
func (p *Process) readiness(w http.ResponseWriter, _ *http.Request) {
	status := http.StatusOK
	if !p.ready.Load() {
		status = http.StatusServiceUnavailable
	}
	_ = web.JSON(w, status, struct {
		Ready    bool              `json:"ready"`
		Breakers map[string]string `json:"breakers"`
	}{status == http.StatusOK, p.Breakers()})
}

func (p *Process) stores() map[string]*retry.Breaker {
	return map[string]*retry.Breaker{"postgres": p.Ledger.Breaker(), "redis": p.Gate.Breaker(), "kafka": p.Queue.Breaker()}
}

// Breakers gives "closed" or "open" for each store.
func (p *Process) Breakers() map[string]string {
	breakers := map[string]string{}
	for store, breaker := range p.stores() {
		if breakers[store] = "open"; breaker.Closed() {
			breakers[store] = "closed"
		}
	}
	return breakers
}

// Flag is a condition as a gauge's value.
func Flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

// StartAtZero makes a series for each value of the counter's one label, since Prometheus sees no rise in a first sample.
func StartAtZero[V ~string](counter *prometheus.CounterVec, values ...V) {
	for _, value := range values {
		counter.WithLabelValues(string(value))
	}
}
