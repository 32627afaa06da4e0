// Package limit applies the operator's request limits, in this process or across the fleet.
package limit

import (
	"context"
	"hash/maphash"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// Caller is who sent a request. A rule skips the requests that lack its key.
type Caller struct {
	Shopper, Device, App string
	Address              netip.Addr
}

// key returns the caller's value of a key as text or as a network, and whether the caller has one.
func (c *Caller) key(key sale.Key) (text string, network netip.Addr, ok bool) {
	switch key {
	case sale.KeyShopper:
		text = c.Shopper
	case sale.KeyDevice:
		text = c.Device
	case sale.KeyApp:
		text = c.App
	case sale.KeyAddress:
		if network = c.Address.Unmap(); network.Is6() {
			network = netip.PrefixFrom(network, sale.HomeBits).Masked().Addr()
		}
	}
	return text, network, text != "" || network.IsValid() || key == sale.KeyEveryone
}

// Limiter holds the live rules and what each has counted.
type Limiter struct {
	fleet *fleet
	seed  maphash.Seed
	// started lets the clock run on monotonic time, so that setting the machine's clock frees or stalls nobody.
	started time.Time

	setting sync.Mutex
	rules   atomic.Pointer[[]rule]
	enabled atomic.Bool
}

type rule struct {
	sale.Limit
	table *table
	tally *tally
}

func (r *rule) covers(route sale.Route) bool { return r.Route == route || r.Route == sale.RouteAll }

// New makes a Limiter with no rules. Without a fleet, every rule counts in this process. The registry may be nil.
func New(fleet FleetFunc, registry prometheus.Registerer) *Limiter {
	l := &Limiter{fleet: newFleet(fleet), seed: maphash.MakeSeed(), started: time.Now()}
	l.rules.Store(new([]rule))
	if registry != nil {
		registry.MustRegister(collector{l})
	}
	return l
}

// narrowFirst is the order in which rules are asked, so that a caller over their own limit uses up nothing that others share.
var narrowFirst = []sale.Key{sale.KeyShopper, sale.KeyDevice, sale.KeyAddress, sale.KeyApp, sale.KeyEveryone}

// Set replaces the rules with limits that passed their Check. A rule keeps its callers' counts
// unless it now counts in another way, and its totals as long as it keeps its name.
func (l *Limiter) Set(limits []sale.Limit, enabled bool) {
	l.setting.Lock()
	defer l.setting.Unlock()
	old := *l.rules.Load()
	rules := make([]rule, len(limits))
	for i, limit := range limits {
		r := rule{Limit: limit, tally: new(tally)}
		if j := slices.IndexFunc(old, func(r rule) bool { return r.Name == limit.Name }); j >= 0 {
			r.tally = old[j].tally
			if old[j].Key == r.Key && old[j].table.meter == newMeter(&limit) {
				r.table = old[j].table
			}
		}
		if r.table == nil {
			r.table = &table{meter: newMeter(&limit)}
		}
		rules[i] = r
	}
	slices.SortStableFunc(rules, func(a, b rule) int {
		return slices.Index(narrowFirst, a.Key) - slices.Index(narrowFirst, b.Key)
	})
	l.rules.Store(&rules)
	l.enabled.Store(enabled)
}

func (l *Limiter) live() []rule {
	if !l.enabled.Load() {
		return nil
	}
	return *l.rules.Load()
}

// Needs reports whether a rule on the route counts by the key.
func (l *Limiter) Needs(route sale.Route, key sale.Key) bool {
	rules := l.live()
	for i := range rules {
		if rules[i].Key == key && rules[i].covers(route) {
			return true
		}
	}
	return false
}

// Allow counts a request against the rules of its route, and waits for its turn where a rule lets it.
// The error is always a *sale.Refusal, even if ctx ends during a wait.
func (l *Limiter) Allow(ctx context.Context, route sale.Route, c Caller) error {
	rules := l.live()
	for i := range rules {
		r := &rules[i]
		if !r.covers(route) {
			continue
		}
		wait := l.take(r, &c)
		switch over := wait > r.Wait.Std(); {
		case wait == 0:
		case r.Watch:
			if over {
				r.tally.wouldRefuse.Add(1)
			}
		case over || retry.Sleep(ctx, wait) != nil:
			r.tally.refused.Add(1)
			return &sale.Refusal{Code: sale.RateLimited, RetryAfter: wait}
		}
	}
	return nil
}

// take returns how far off the caller's turn is, and books that turn unless it is past the rule's Wait.
func (l *Limiter) take(r *rule, c *Caller) time.Duration {
	text, network, ok := c.key(r.Key)
	if !ok {
		return 0
	}
	hash := maphash.String(l.seed, text)
	if network.IsValid() {
		hash = maphash.Comparable(l.seed, network)
	}
	if r.Scope == sale.ScopeFleet {
		if network.IsValid() {
			text = network.String()
		}
		if wait, ok := l.fleet.take(r, text); ok {
			if wait <= r.Wait.Std() {
				// Counted here too, so that losing Redis gives nobody a fresh allowance.
				r.table.take(hash, l.nowMicros(), r.Wait.Std())
			}
			return wait
		}
		r.tally.alone.Add(1)
	}
	return r.table.take(hash, l.nowMicros(), r.Wait.Std())
}

func (l *Limiter) nowMicros() int64 {
	return l.started.UnixMicro() + time.Since(l.started).Microseconds()
}
