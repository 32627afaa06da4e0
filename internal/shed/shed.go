// Package shed turns away the least important requests when the process has more than it can serve.
//
// Adaptive concurrency limits, such as failsafe-go's, judge by the time between Enter and Leave. Here that misleads both
// ways: orders wait for their batch in thousands while all is well, and a flood of captchas queues before any handler runs.
// So a probe measures that queue itself, and while it stands each priority in turn is held to a rate that lets it drain.
package shed

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/sale"
)

// Priority says how late a request is shed.
type Priority int

// The priorities, from the first to be shed to the last.
const (
	Low Priority = iota
	Captcha
	Token
	Poll
	Order
)

var priorities = [...]struct {
	name string
	// places is the percentage of the cap on requests in flight that the priority may fill.
	places int64
	// floor is the share of its best rate that the priority always keeps. Refusals take time too, so a crowd
	// that retries at once can keep the queue long whatever is shed, and the sale must still move.
	floor float64
}{
	Low:     {"low", 50, 0.02},
	Captcha: {"captcha", 70, 0.25},
	Token:   {"token", 80, 0.5},
	Poll:    {"poll", 90, 0.5},
	// Only the cap sheds orders: refusing one saves little, and its shopper has to send it again.
	Order: {name: "order", places: 100},
}

func (p Priority) String() string { return priorities[p].name }

// Shedder decides which requests to serve.
type Shedder struct {
	inFlight atomic.Int64
	shedding atomic.Bool
	lanes    [len(priorities)]lane
}

type lane struct {
	places           atomic.Int64
	arrived, refused atomic.Int64
	// pace is nil while the priority is not held back.
	pace atomic.Pointer[rate.Limiter]
}

// New makes a Shedder with the default cap. It adapts only while Run runs. The registry may be nil.
func New(registry prometheus.Registerer) *Shedder {
	s := new(Shedder)
	s.SetMax(sale.DefaultRules().MaxInFlight)
	metrics := promauto.With(registry)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "sluice_shed_in_flight", Help: "Requests being served."},
		func() float64 { return float64(s.InFlight()) })
	for p := range s.lanes {
		metrics.NewCounterFunc(prometheus.CounterOpts{
			Name: "sluice_shed_refused_total", Help: "Requests turned away for load.",
			ConstLabels: prometheus.Labels{"priority": Priority(p).String()},
		}, func() float64 { return float64(s.lanes[p].refused.Load()) })
	}
	return s
}

// SetMax sets the hard cap on requests in flight. Its last places are kept for the higher priorities.
func (s *Shedder) SetMax(maxInFlight int) {
	for p := range s.lanes {
		s.lanes[p].places.Store((int64(maxInFlight)*priorities[p].places + 99) / 100)
	}
}

// Enter reports whether to serve a request. If so, the caller must call Leave when it is done.
func (s *Shedder) Enter(p Priority) bool {
	l := &s.lanes[p]
	l.arrived.Add(1)
	if pace := l.pace.Load(); pace == nil || pace.Allow() {
		for n := s.inFlight.Load(); n < l.places.Load(); n = s.inFlight.Load() {
			if s.inFlight.CompareAndSwap(n, n+1) {
				return true
			}
		}
	}
	l.refused.Add(1)
	return false
}

// Leave ends a request that Enter let in.
func (s *Shedder) Leave() { s.inFlight.Add(-1) }

// InFlight returns the number of requests between Enter and Leave.
func (s *Shedder) InFlight() int { return int(s.inFlight.Load()) }

// Shedding reports whether the process is overloaded, and holds some priority back.
func (s *Shedder) Shedding() bool { return s.shedding.Load() }

func (s *Shedder) arrived() (total int64) {
	for p := range s.lanes {
		total += s.lanes[p].arrived.Load()
	}
	return total
}
