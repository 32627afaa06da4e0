package shed

import (
	"time"

	"golang.org/x/time/rate"
)

const (
	// Shedding starts once more than crowd requests, waiting longer than target, have queued for all of grace.
	// A few hundred connections cannot start it however slow the machine is, nor can a burst that clears.
	crowd  = 1024
	target = 40 * time.Millisecond
	grace  = time.Second
	// A wait behind fewer requests than this is not their doing, and shedding would not shorten it.
	handful = 16
	// Shedding ends when nothing was refused for this long.
	calm = 2 * time.Second

	// At each tick one priority's rate is cut or raised by these factors.
	cut, raise = 0.9, 1.05
	// minRate, in requests a second, is also the least step up.
	minRate = 5
)

// control turns the probe's samples into a rate for each priority below Order.
type control struct {
	shedder *Shedder
	flows   [Order]flow
	// crowded is when the queue began to stand, or zero.
	last, crowded, lastRefusal time.Time
}

// flow is what control knows of one priority. Rates are in requests a second.
type flow struct {
	arrived, refused int64
	// served is smoothed over a few ticks, and best is its peak in this overload.
	served, best float64
	// limit is 0 while the priority is not held back.
	limit    float64
	refusing bool
}

func (c *control) step(now time.Time, probe sample) {
	c.measure(now)
	if !c.shedder.Shedding() {
		if !c.overloaded(now, probe) {
			return
		}
		c.lastRefusal = now
		c.shedder.shedding.Store(true)
	}
	switch {
	case now.Sub(c.lastRefusal) > calm:
		c.release()
	case probe.late():
		c.tighten()
	default:
		c.loosen()
	}
}

func (c *control) measure(now time.Time) {
	seconds := now.Sub(c.last).Seconds()
	c.last = now
	for p := range c.flows {
		f, l := &c.flows[p], &c.shedder.lanes[p]
		arrived, refused := l.arrived.Load(), l.refused.Load()
		served := float64(arrived - f.arrived - (refused - f.refused))
		const memorySeconds = 0.2
		f.served = (f.served*memorySeconds + served) / (memorySeconds + seconds)
		if f.refusing = refused > f.refused; f.refusing {
			c.lastRefusal = now
		}
		f.arrived, f.refused = arrived, refused
	}
}

func (c *control) overloaded(now time.Time, probe sample) bool {
	if probe.queued <= crowd || probe.back && !probe.late() {
		c.crowded = time.Time{}
	} else if c.crowded.IsZero() {
		c.crowded = now
	}
	return !c.crowded.IsZero() && now.Sub(c.crowded) >= grace
}

// tighten cuts the lowest priority that is still above its floor.
func (c *control) tighten() {
	for p := range c.flows {
		f := &c.flows[p]
		f.best = max(f.best, f.served)
		floor := max(minRate, f.best*priorities[p].floor)
		if f.limit == 0 {
			c.hold(p, max(floor, f.served*cut))
		} else if f.limit > floor {
			c.hold(p, max(floor, min(f.limit, f.served/cut)*cut))
		}
		if f.limit > floor {
			return
		}
	}
}

// loosen raises the highest priority that is being refused, and gives those above it room for their bursts.
func (c *control) loosen() {
	for p := len(c.flows) - 1; p >= 0; p-- {
		f := &c.flows[p]
		if f.limit > 0 && (f.refusing || f.limit < 2*f.served) {
			c.hold(p, f.limit*raise+minRate)
		}
		if f.limit > 0 && f.refusing {
			return
		}
	}
}

func (c *control) hold(p int, limit float64) {
	c.flows[p].limit = limit
	burst := 1 + int(limit*target.Seconds()/2)
	if pace := c.shedder.lanes[p].pace.Load(); pace != nil {
		pace.SetLimit(rate.Limit(limit))
		pace.SetBurst(burst)
	} else {
		c.shedder.lanes[p].pace.Store(rate.NewLimiter(rate.Limit(limit), burst))
	}
}

func (c *control) release() {
	for p := range c.flows {
		c.flows[p].limit, c.flows[p].best = 0, 0
		c.shedder.lanes[p].pace.Store(nil)
	}
	c.crowded = time.Time{}
	c.shedder.shedding.Store(false)
}
