package rehearse

import (
	"maps"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/sale"
)

// Report is what a rehearsal found.
type Report struct {
	// OK is true if every promise was kept.
	OK       bool    `json:"ok"`
	Sale     string  `json:"sale"`
	Shoppers int     `json:"shoppers"`
	Stock    int     `json:"stock"`
	Seconds  float64 `json:"seconds"`

	Accepted int  `json:"accepted"`
	Sold     int  `json:"sold"`
	SoldOut  bool `json:"sold_out"`
	// Scalped is the units that went to the scalper's accounts.
	Scalped int                 `json:"scalped"`
	Stored  map[sale.Status]int `json:"stored"`
	// Endings counts shoppers by how their visit ended.
	Endings map[string]int `json:"endings"`

	Requests              int               `json:"requests"`
	RequestsPerSecond     float64           `json:"requests_per_second"`
	PeakRequestsPerSecond int               `json:"peak_requests_per_second"`
	PeakWritesPerSecond   int               `json:"peak_writes_per_second"`
	Latencies             []Latency         `json:"latencies"`
	Refusals              map[sale.Code]int `json:"refusals"`

	Promises []Verdict `json:"promises"`
	// Bottleneck is true if the rehearsal itself held the crowd back.
	Bottleneck      bool     `json:"bottleneck"`
	BottleneckSigns []string `json:"bottleneck_signs"`
}

// Latency is the times of one step, refusals included.
type Latency struct {
	Step  string  `json:"step"`
	Count int     `json:"count"`
	P50   float64 `json:"p50_ms"`
	P90   float64 `json:"p90_ms"`
	P99   float64 `json:"p99_ms"`
	Max   float64 `json:"max_ms"`
}

func (r *rehearsal) report(f *facts) *Report {
	m, seconds := r.meter, r.meter.now.Elapsed.Seconds()
	report := &Report{
		Sale: r.sale, Shoppers: r.Shoppers, Stock: r.Stock, Seconds: math.Round(seconds*100) / 100,
		Accepted: m.now.Accepted, Sold: f.sold(), Stored: map[sale.Status]int{}, Endings: m.endings,
		Requests: m.now.Requests, RequestsPerSecond: math.Round(float64(m.now.Requests) / max(1, seconds)),
		PeakRequestsPerSecond: slices.Max(append(slices.Collect(maps.Values(m.perSecond)), 0)),
		PeakWritesPerSecond:   f.busiestSecond(), Refusals: m.refusals,
		Promises: f.judge(), BottleneckSigns: m.bottlenecks(),
	}
	report.OK = !slices.ContainsFunc(report.Promises, func(v Verdict) bool { return !v.Kept })
	report.SoldOut, report.Bottleneck = f.everSold() >= r.Stock, len(report.BottleneckSigns) > 0
	for _, row := range f.rows {
		report.Stored[row.Status]++
	}
	for s, rows := range f.byShopper() {
		if s.habit == scalper {
			report.Scalped += units(rows, sale.Status.Sold)
		}
	}
	for _, step := range steps {
		if h := m.latencies[step]; h.count > 0 {
			report.Latencies = append(report.Latencies, Latency{step, h.count, h.quantile(0.5), h.quantile(0.9), h.quantile(0.99), h.quantile(1)})
		}
	}
	return report
}
