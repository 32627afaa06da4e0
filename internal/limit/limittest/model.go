// Package limittest holds the model that request limits must match, in a process and in Redis. Only tests import it.
package limittest

import (
	"flag"
	"sort"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/sale"
)

// Take returns the wait of one request for each key, all made at the same time.
type Take func(now time.Time, keys []string) []time.Duration

// Check runs random traffic through each algorithm. Start must return a limit that has counted nothing.
// The times lie far in the future, so that nothing expires by a real clock.
func Check(t *testing.T, start func(sale.Limit) Take) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	for _, algorithm := range []sale.Algorithm{sale.FixedWindow, sale.SlidingWindow, sale.TokenBucket} {
		t.Run(string(algorithm), rapid.MakeCheck(func(t *rapid.T) {
			limit := drawLimit(t, algorithm)
			take, models := start(limit), map[string]*model{"a": {}, "b": {}}
			now := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
			for range 30 {
				quarters := time.Duration(rapid.SampledFrom([]int{0, 0, 1, 1, 2, 3, 4, 9}).Draw(t, "quarters"))
				now = now.Add(limit.Per.Std()/4*quarters + time.Duration(rapid.IntRange(0, 1).Draw(t, "micros"))*time.Microsecond)
				keys := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 1, 8).Draw(t, "keys")
				waits := take(now, keys)
				for i, key := range keys {
					if want := models[key].take(&limit, now.UnixMicro()); waits[i] != want {
						t.Fatalf("request %d waits %s, but the model says %s", i, waits[i], want)
					}
				}
			}
		}))
	}
}

func drawLimit(t *rapid.T, algorithm sale.Algorithm) sale.Limit {
	milliseconds := func(label string, choices ...time.Duration) sale.Duration {
		return sale.Duration(rapid.SampledFrom(choices).Draw(t, label) * time.Millisecond)
	}
	limit := sale.Limit{
		Name: "model", Route: sale.RouteAll, Key: sale.KeyShopper, Algorithm: algorithm, Rate: rapid.IntRange(1, 7).Draw(t, "rate"),
		Per: milliseconds("per", 10, 700, 1000, 86_400_000), Wait: milliseconds("wait", 0, 25, 500, 5000),
	}
	if algorithm == sale.TokenBucket {
		limit.Burst = rapid.IntRange(1, 9).Draw(t, "burst")
	}
	return limit
}

// model remembers, in microseconds, when each of a key's admitted requests came and when it had its turn.
type model struct{ came, turns []int64 }

// take searches for the first moment at which one more request fits, behind those that already wait.
func (m *model) take(limit *sale.Limit, now int64) time.Duration {
	micros := sort.Search(1<<40, func(micros int) bool { return m.fits(limit, now+int64(micros)) })
	wait := time.Duration(micros) * time.Microsecond
	if wait <= limit.Wait.Std() {
		m.came, m.turns = append(m.came, now), append(m.turns, now+int64(micros))
	}
	return wait
}

func (m *model) fits(limit *sale.Limit, at int64) bool {
	rate, per := int64(limit.Rate), limit.Per.Std().Microseconds()
	var present, previous int64
	for i, turn := range m.turns {
		switch at/per - turn/per {
		case 0:
			present++
		case 1:
			previous++
		}
		// No stretch of time may hold more than a full bucket and what flows in meanwhile.
		overdrawn := limit.Algorithm == sale.TokenBucket && int64(len(m.turns)-i+1-limit.Burst)*per > (at-m.came[i])*rate
		if turn > at || overdrawn {
			return false
		}
	}
	switch limit.Algorithm {
	case sale.FixedWindow:
		return present < rate
	case sale.SlidingWindow:
		return present*per+previous*(per-at%per) < rate*per
	default:
		return true
	}
}
