package gate

import (
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/limit"
	"github.com/sluice/sluice/internal/limit/limittest"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

func limitRedis(t *testing.T) *local.Redis {
	server, err := local.StartRedis(t.Context(), t.TempDir(), local.RedisOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Kill() })
	return server
}

func openFleetLimits(t *testing.T, url string) *FleetLimits {
	g, err := Open(url, "shop", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g.FleetLimits(seal.Keys{seal.NewKey([]byte("a secret for tests"))})
}

func dailyLimit(key sale.Key, rate int) sale.Limit {
	return sale.Limit{
		Name: "daily", Route: sale.RouteOrders, Key: key, Algorithm: sale.TokenBucket, Scope: sale.ScopeFleet,
		Rate: rate, Per: sale.Duration(24 * time.Hour), Burst: rate,
	}
}

func takeTurns(t *testing.T, f *FleetLimits, rule sale.Limit, callers ...string) []time.Duration {
	waits, err := f.Take(t.Context(), rule, callers)
	if err != nil {
		t.Fatal(err)
	}
	return waits
}

func TestFleetLimitsMatchTheModel(t *testing.T) {
	f := openFleetLimits(t, limitRedis(t).URL)
	// The script takes its time from a key, and does not find keys that have expired by that time.
	f.script = redis.NewScript(strings.NewReplacer(
		"redis.call('TIME')", "{ 0, redis.call('GET', 'now') }",
		"or stored[i]", "or redis.call('PEXPIRETIME', KEYS[i]) * 1000 > now and stored[i]",
	).Replace(source("limit")))
	limittest.Check(t, func(rule sale.Limit) limittest.Take {
		rule.Name = rand.Text()
		return func(now time.Time, callers []string) []time.Duration {
			f.gate.client.Set(t.Context(), "now", now.UnixMicro(), 0)
			return takeTurns(t, f, rule, callers...)
		}
	})
}

func TestFleetLimitKeys(t *testing.T) {
	f := openFleetLimits(t, limitRedis(t).URL)
	f.room = 2
	rule := dailyLimit(sale.KeyShopper, 5)
	takeTurns(t, f, rule, "{alice smith}")
	if got := takeTurns(t, f, rule, "bob", "carol", "{alice smith}"); !slices.Equal(got, []time.Duration{0, -time.Microsecond, 0}) {
		t.Errorf("want no room for the third caller, got %v", got)
	}
	keys := f.gate.client.Keys(t.Context(), "*").Val()
	if len(keys) != 3 {
		t.Errorf("want a key for each of two callers and one that counts them, got %q", keys)
	}
	for _, key := range keys {
		life := f.gate.client.PTTL(t.Context(), key).Val()
		if !strings.HasPrefix(key, "shop:") || strings.Contains(key, "alice smith") || life <= 0 || life > rule.Per.Std() {
			t.Errorf("%s lives for %s", key, life)
		}
	}
}

func TestAFleetLimitHoldsAcrossThreeLimiters(t *testing.T) {
	for name, start := range map[string]func(*testing.T) string{
		"standalone": func(t *testing.T) string { return limitRedis(t).URL },
		"cluster":    func(t *testing.T) string { return storetest.Cluster(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			url := start(t)
			const rate, shoppers = 200, "abcde"
			var passed atomic.Int64
			var crowd sync.WaitGroup
			var limiters []*limit.Limiter
			for range 3 {
				f, rule := openFleetLimits(t, url), dailyLimit(sale.KeyShopper, rate)
				takeTurns(t, f, rule, "connect")
				l := limit.New(f.Take, nil)
				l.Set([]sale.Limit{rule}, true)
				limiters = append(limiters, l)
				for _, shopper := range strings.Split(strings.Repeat(shoppers, 10), "") {
					crowd.Go(func() {
						for range rate / 10 {
							if l.Allow(t.Context(), sale.RouteOrders, limit.Caller{Shopper: shopper}) == nil {
								passed.Add(1)
							}
						}
					})
				}
			}
			crowd.Wait()
			// A machine that stalls makes a limiter judge alone, and only those requests may blur the count.
			var alone int64
			for _, l := range limiters {
				alone += l.Counts()["daily"].Alone
			}
			if off := passed.Load() - rate*int64(len(shoppers)); max(off, -off) > alone || alone == 3*rate*int64(len(shoppers)) {
				t.Errorf("%d passed, with %d judged alone", passed.Load(), alone)
			}
			t.Logf("%d passed, %d judged alone", passed.Load(), alone)
		})
	}
}

func TestAFleetLimitOutlivesRedis(t *testing.T) {
	server := limitRedis(t)
	l := limit.New(openFleetLimits(t, server.URL).Take, nil)
	l.Set([]sale.Limit{dailyLimit(sale.KeyEveryone, 10)}, true)
	for i := range 20 {
		if i == 4 {
			_ = server.Kill()
		}
		if err := l.Allow(t.Context(), sale.RouteOrders, limit.Caller{}); (err == nil) != (i < 10) {
			t.Errorf("request %d: %v", i, err)
		}
	}
}
