package limit

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice/sluice/internal/sale"
)

func parse(t testing.TB, fields string) (limit sale.Limit) {
	t.Helper()
	if err := errors.Join(json.Unmarshal([]byte(`{"name":"x",`+fields+`}`), &limit), limit.Check()); err != nil {
		t.Fatal(err)
	}
	return limit
}

func withRules(t testing.TB, l *Limiter, rules ...string) *Limiter {
	t.Helper()
	var limits []sale.Limit
	for _, fields := range rules {
		limits = append(limits, parse(t, fields))
	}
	l.Set(limits, true)
	return l
}

// expect sends orders one after another.
func expect(t *testing.T, l *Limiter, c Caller, sent, want int) {
	t.Helper()
	got := 0
	for range sent {
		if l.Allow(t.Context(), sale.RouteOrders, c) == nil {
			got++
		}
	}
	if got != want {
		t.Errorf("%+v: %d of %d passed, want %d", c, got, sent, want)
	}
}

const twoAnHour = `"route":"all","rate":2,"per":"1h"`

func TestKeys(t *testing.T) {
	at := func(address string) Caller { return Caller{Address: netip.MustParseAddr(address)} }
	for _, c := range []struct {
		key              string
		one, same, other Caller
	}{
		{"shopper", Caller{Shopper: "a"}, Caller{Shopper: "a", Device: "d"}, Caller{Shopper: "b"}},
		{"device", Caller{Device: "a"}, Caller{Shopper: "s", Device: "a"}, Caller{Device: "b"}},
		{"app", Caller{App: "a"}, Caller{Shopper: "s", App: "a"}, Caller{App: "b"}},
		{"address", at("203.0.113.7"), at("::ffff:203.0.113.7"), at("203.0.113.8")},
		{"address", at("2001:db8::1"), at("2001:db8::ffff:0:0:2"), at("2001:db8:0:1::1")},
	} {
		l := withRules(t, New(nil, nil), twoAnHour+`,"key":"`+c.key+`"`)
		expect(t, l, c.one, 1, 1)
		expect(t, l, c.same, 5, 1)
		expect(t, l, c.other, 5, 2)
		expect(t, l, Caller{}, 5, 5)
	}
}

func TestRoutesAndTheSwitch(t *testing.T) {
	l, limits := New(nil, nil), []sale.Limit{parse(t, `"route":"orders","key":"device","rate":1,"per":"1h"`)}
	l.Set(limits, true)
	c := Caller{Device: "d"}
	expect(t, l, c, 3, 1)
	if !l.Needs(sale.RouteOrders, sale.KeyDevice) || l.Needs(sale.RouteOrders, sale.KeyAddress) || l.Needs(sale.RouteSale, sale.KeyDevice) {
		t.Error("want only the device needed, and only for orders")
	}
	if err := l.Allow(t.Context(), sale.RouteTokens, c); err != nil {
		t.Errorf("another route: %v", err)
	}
	if l.Set(limits, false); l.Needs(sale.RouteOrders, sale.KeyDevice) {
		t.Error("limits that are off need a key")
	}
	expect(t, l, c, 3, 3)
	l.Set(limits, true)
	expect(t, l, c, 3, 0)
}

func TestARefusedCallerUsesNothingShared(t *testing.T) {
	l := withRules(t, New(nil, nil), `"name":"ceiling","route":"orders","rate":4,"per":"1h"`, twoAnHour+`,"key":"shopper"`)
	expect(t, l, Caller{Shopper: "scalper"}, 100, 2)
	expect(t, l, Caller{Shopper: "honest"}, 2, 2)
	expect(t, l, Caller{Shopper: "late"}, 1, 0)
}

func TestWatchThenEnforceThenChange(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	l := withRules(t, New(nil, registry), twoAnHour+`,"watch":true`)
	expect(t, l, Caller{}, 5, 5)
	expect(t, withRules(t, l, twoAnHour), Caller{}, 4, 0)
	expect(t, withRules(t, l, twoAnHour+`,"burst":3`), Caller{}, 4, 3)
	if got := l.Counts(); !maps.Equal(got, map[string]Count{"x": {Refused: 5, WouldRefuse: 3}}) {
		t.Errorf("got %v", got)
	}
	families, err := registry.Gather()
	got := map[string]float64{}
	for _, family := range families {
		got[family.GetName()] = family.GetMetric()[0].GetCounter().GetValue()
	}
	if err != nil || got["sluice_limit_refused_total"] != 5 || got["sluice_limit_would_refuse_total"] != 3 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := withRules(t, New(nil, nil), `"route":"orders","rate":10,"burst":1,"wait":"200ms"`)
		start := time.Now()
		var crowd sync.WaitGroup
		var waited atomic.Int64
		for range 3 {
			crowd.Go(func() {
				expect(t, l, Caller{}, 1, 1)
				waited.Add(time.Since(start).Milliseconds())
			})
		}
		synctest.Wait()
		want := sale.Refusal{Code: sale.RateLimited, RetryAfter: 300 * time.Millisecond}
		if got, ok := errors.AsType[*sale.Refusal](l.Allow(t.Context(), sale.RouteOrders, Caller{})); !ok || *got != want || time.Since(start) > 0 {
			t.Errorf("got %+v after %s", got, time.Since(start))
		}
		if crowd.Wait(); waited.Load() != 0+100+200 {
			t.Errorf("waited %d ms in all", waited.Load())
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := l.Allow(ctx, sale.RouteOrders, Caller{}); sale.CodeOf(err) != sale.RateLimited {
			t.Errorf("a caller who gave up got %v", err)
		}
	})
}

func TestASilentFleetIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var silent atomic.Bool
		l := withRules(t, New(func(ctx context.Context, _ sale.Limit, keys []string) ([]time.Duration, error) {
			if silent.Load() {
				<-ctx.Done()
			}
			return make([]time.Duration, len(keys)), ctx.Err()
		}, nil), `"route":"orders","rate":10,"per":"1h","scope":"fleet"`)
		expect(t, l, Caller{}, 4, 4)

		silent.Store(true)
		start := time.Now()
		if expect(t, l, Caller{}, 100, 6); time.Since(start) != fleetPatience || l.Counts()["x"].Alone != 100 {
			t.Errorf("took %s, with counts %v", time.Since(start), l.Counts())
		}

		time.Sleep(fleetPatience + 1)
		silent.Store(false)
		expect(t, l, Caller{}, 1, 0) // the probe
		synctest.Wait()
		expect(t, l, Caller{}, 3, 3)
	})
}

func TestConcurrentRequestsShareRoundTrips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var trips atomic.Int64
		l := withRules(t, New(func(_ context.Context, _ sale.Limit, keys []string) ([]time.Duration, error) {
			trips.Add(1)
			time.Sleep(time.Millisecond)
			return make([]time.Duration, len(keys)), nil
		}, nil), twoAnHour+`,"scope":"fleet"`)
		var crowd sync.WaitGroup
		for range fleetBatch {
			crowd.Go(func() { expect(t, l, Caller{}, 1, 1) })
		}
		if crowd.Wait(); trips.Load() > fleetWorkers+1 {
			t.Errorf("took %d round trips", trips.Load())
		}
	})
}

func BenchmarkAllowUnderTheDefaults(b *testing.B) {
	l := New(nil, nil)
	l.Set(sale.DefaultRules().Limits, true)
	shoppers := make([]string, 1<<20)
	for i := range shoppers {
		shoppers[i] = "shopper-" + strconv.Itoa(i)
	}
	for i := 0; b.Loop(); i++ {
		if err := l.Allow(b.Context(), sale.RouteOrders, Caller{Shopper: shoppers[i%len(shoppers)]}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkFiveMillionKeys(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		before := heap()
		l := withRules(b, New(nil, nil), twoAnHour+`,"key":"shopper"`)
		for i := range 5_000_000 {
			if err := l.Allow(b.Context(), sale.RouteOrders, Caller{Shopper: strconv.Itoa(i)}); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric((heap()-before)/(1<<20), "MiB")
		runtime.KeepAlive(l)
	}
}
