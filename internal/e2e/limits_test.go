package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// shopperFrom is a shopper whose requests say that a proxy took them from the address.
func shopperFrom(f *fleettest.Fleet, saleID, name, address string) *fleettest.Shopper {
	s := f.Shopper(saleID, name)
	s.Header.Set("X-Forwarded-For", address)
	return s
}

// tallyMe sends n requests to /me, one at a time.
func tallyMe(n int, who func(i int) *fleettest.Shopper) string {
	return fmt.Sprint(fleettest.Tally(fleettest.Crowd(n, 1, func(i int) fleettest.Reply { return who(i).Do(http.MethodGet, "/me", "") })))
}

// Rates are by the day, so that no allowance comes back during a test, however slow the machine.
func TestRequestLimitsChangeLive(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t), "SLUICE_TRUSTED_PROXIES=127.0.0.1")
	f.StartAll("admin", "ingest")
	f.Sale("drop", `{"stock": 100}`)
	limit := func(name string, flags ...string) {
		f.MustRun(append([]string{"limit", "add", name, "--route", "me", "--rate", "3", "--per", "24h"}, flags...)...)
		f.AwaitRules()
	}
	ann := func(int) *fleettest.Shopper { return f.Shopper("drop", "ann") }

	limit("trial", "--key", "shopper", "--watch")
	equal(t, "under a watching limit", tallyMe(5, ann), "map[200:5]")
	equal(t, "would refuse", f.Ingest.Metric(`sluice_limit_would_refuse_total{rule="trial"}`), 2)

	limit("trial", "--key", "shopper")
	equal(t, "once it refuses", tallyMe(4, ann), "map[rate_limited:4]")
	equal(t, "by rule", f.Ingest.Metric(`sluice_limit_refused_total{rule="trial"}`), 4)
	equal(t, "by code", f.Ingest.Metric(`sluice_requests_total{code="rate_limited",route="me"}`), 4)
	equal(t, "has Retry-After", ann(0).Do(http.MethodGet, "/me", "").Header.Get("Retry-After") != "", true)
	equal(t, "another route", ann(0).Buy(1, "").HTTP, http.StatusAccepted)

	f.Rules(`{"limits_enabled": false}`)
	f.AwaitRules()
	equal(t, "with limits off", tallyMe(5, ann), "map[200:5]")
	refused(t, ann(0).Buy(1, ""), http.StatusConflict, sale.LimitReached)
	f.Sale("narrow", `{"stock": 1, "gate_multiple": 1}`)
	f.Shopper("narrow", "ann").Token()
	refused(t, f.Shopper("narrow", "bob").AskToken(), http.StatusTooManyRequests, sale.GateFull)

	f.Rules(`{"limits_enabled": true}`)
	succeeds(t, f.Ingest.Restart(t.Context()))
	equal(t, "after a restart", tallyMe(5, ann), "map[200:3 rate_limited:2]")

	// Two callers of each key, who differ in nothing else that a limit counts.
	for key, caller := range map[string]func(name string, i int) *fleettest.Shopper{
		"address": func(name string, i int) *fleettest.Shopper {
			return shopperFrom(f, "drop", name, fmt.Sprintf("2001:db8:0:%d::%d", i%2, i))
		},
		"device": func(name string, i int) *fleettest.Shopper {
			return f.Shopper("drop", name, "device", fmt.Sprint("d", i%2))
		},
		"app": func(name string, i int) *fleettest.Shopper {
			return f.Shopper("drop", name, "azp", fmt.Sprint("a", i%2))
		},
	} {
		limit("trial", "--key", key)
		equal(t, "by "+key, tallyMe(10, func(i int) *fleettest.Shopper { return caller(fmt.Sprint("s", i), i) }), "map[200:6 rate_limited:4]")
	}

	limit("trial", "--per", "50ms", "--rate", "1", "--wait", "5s")
	equal(t, "with a wait", tallyMe(6, ann), "map[200:6]")

	if _, err := f.Run("limit", "add", "bad", "--rate", "0"); err == nil || !strings.Contains(err.Error(), "rate must be between 1 and") {
		t.Fatalf("a rate of 0 gave %v", err)
	}
	mentions(t, f.MustRun("limit", "list"), "wait up to 5s")
	left := f.MustRun("limit", "remove", "trial")
	equal(t, "only that limit went", !strings.Contains(left, "trial") && strings.Contains(left, "captcha"), true)
	equal(t, "removing it again", sale.CodeOf(f.Try(http.MethodDelete, "/v1/limits/trial", "", nil)), sale.NotFound)
}

func TestAFleetLimitSpansIngestsAndOutlivesRedis(t *testing.T) {
	t.Parallel()
	stores := storetest.Own(t)
	f := fleettest.New(t, stores.Env)
	ingests := f.StartAll("admin", "ingest", "ingest", "ingest")[1:]
	f.Sale("drop", `{"stock": 1}`)
	f.MustRun("limit", "add", "all", "--route", "sale", "--key", "address", "--scope", "fleet", "--rate", "90", "--per", "24h")
	look := func(i int) fleettest.Reply {
		return f.Shopper("drop", "ann").At(ingests[i%3]).Do(http.MethodGet, "", "")
	}
	for _, ingest := range ingests {
		storetest.Eventually(t, "the ingest has the rule", func() bool {
			scraper := f.Shopper("", "")
			scraper.URL = ingest.Ops + "/metrics?"
			return strings.Contains(string(scraper.Do(http.MethodGet, "", "").Body), `rule="all"`)
		})
	}
	passed := fleettest.Tally(fleettest.Crowd(150, 6, look))["200"]
	// A busy machine can make Redis late, and a request is then judged in its process.
	alone := 0
	for _, ingest := range ingests {
		alone += int(ingest.Metric(`sluice_limit_alone_total{rule="all"}`))
	}
	if passed < 90 || passed > 90+alone {
		t.Fatalf("%d requests passed a limit of 90, and %d were judged without Redis", passed, alone)
	}

	_ = stores.Redis.Kill()
	tally := fleettest.Tally(fleettest.Crowd(360, 6, look))
	equal(t, "in all, once each ingest applies the whole rate", passed+tally["200"], 3*90)
	equal(t, "refused", tally["rate_limited"], 360-tally["200"])
}

func TestCapsRefuseWhatPassesThem(t *testing.T) {
	t.Parallel()
	stores := storetest.New(t)
	redisURL, link := storetest.ProxyURL(t, stores.RedisURL)
	f := fleettest.New(t, stores)
	f.Start("admin")
	f.Start("ingest", "SLUICE_REDIS_URL="+redisURL)
	f.Sale("drop", `{"stock": 1000}`)
	link.Delay(100 * time.Millisecond) // so that requests overlap
	crowds := 0
	busy := func(claims ...any) int {
		crowds++
		return fleettest.Tally(fleettest.Crowd(12, 12, func(i int) fleettest.Reply {
			return f.Shopper("drop", fmt.Sprint(crowds, "-", i), claims...).AskToken()
		}))["busy"]
	}

	// Twelve requests fit into the tokens' 80% of 15 places, but not into the half that low priority gets.
	f.Rules(`{"max_in_flight": 15, "low_priority": ["partner"]}`)
	f.AwaitRules()
	equal(t, "busy for the shop's own", busy(), 0)
	storetest.Eventually(t, "the partner is shed", func() bool { return busy("azp", "partner") > 0 })
	equal(t, "counted as low", f.Ingest.Metric(`sluice_shed_refused_total{priority="low"}`) > 0, true)

	f.Rules(`{"max_in_flight": 1000, "max_queue": 1}`)
	f.AwaitRules()
	storetest.Eventually(t, "the queue overflows", func() bool { return busy() > 0 })

	const closed = "sluice_connections_refused_total"
	equal(t, "counted below the cap", f.Ingest.Metric(closed), 0)
	f.Rules(`{"max_queue": 1000, "max_connections": 1}`)
	storetest.Eventually(t, "a new connection is closed", func() bool {
		res, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(f.Ingest.URL + "/v1/sales/drop")
		if err == nil {
			res.Body.Close()
		}
		return err != nil
	})
	equal(t, "counted at the cap", f.Ingest.Metric(closed) > 0, true)
	f.Rules(`{"max_connections": 1000}`)
	f.AwaitRules()
	equal(t, "busy with the caps lifted", busy(), 0)
}
