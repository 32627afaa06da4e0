package limit

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// Count is what one rule has done in this process since it was first set.
type Count struct {
	Refused int64 `json:"refused"`
	// WouldRefuse counts the requests that the rule let pass because it only watches.
	WouldRefuse int64 `json:"would_refuse"`
	// Alone counts the requests that a fleet rule had to judge without Redis.
	Alone int64 `json:"alone"`
}

type tally struct{ refused, wouldRefuse, alone atomic.Int64 }

// Counts returns the totals of the present rules by name.
func (l *Limiter) Counts() map[string]Count {
	counts := map[string]Count{}
	for _, r := range *l.rules.Load() {
		counts[r.Name] = Count{r.tally.refused.Load(), r.tally.wouldRefuse.Load(), r.tally.alone.Load()}
	}
	return counts
}

var (
	refusedMetric     = describe("refused", "Requests that a limit refused.")
	wouldRefuseMetric = describe("would_refuse", "Requests that a watch-only limit would have refused.")
	aloneMetric       = describe("alone", "Requests that a fleet limit judged without Redis.")
)

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("sluice_limit_"+name+"_total", help, []string{"rule"}, nil)
}

// collector reads the totals at each scrape, so a rule's series end with the rule.
type collector struct{ limiter *Limiter }

func (collector) Describe(out chan<- *prometheus.Desc) {
	out <- refusedMetric
	out <- wouldRefuseMetric
	out <- aloneMetric
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for name, count := range c.limiter.Counts() {
		out <- prometheus.MustNewConstMetric(refusedMetric, prometheus.CounterValue, float64(count.Refused), name)
		out <- prometheus.MustNewConstMetric(wouldRefuseMetric, prometheus.CounterValue, float64(count.WouldRefuse), name)
		out <- prometheus.MustNewConstMetric(aloneMetric, prometheus.CounterValue, float64(count.Alone), name)
	}
}
