package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func webhookIdle(s sale.WebhookStatus) bool { return s.Lag == 0 && s.Breaker == "closed" }

func TestACappedEndpointGetsEveryEventThoughItsNotifierIsKilled(t *testing.T) {
	t.Parallel()
	const events, rate = 200, 50
	f := fleettest.Start(t)
	notifiers := append(f.StartAll("notifier", "notifier"), f.Notifier)
	f.Sale("drop", fmt.Sprintf(`{"stock": %d}`, events))
	// The first request is still open at the kill, while later ones of its partition are done.
	var first atomic.Bool
	killed := make(chan struct{})
	e := f.Endpoint(fmt.Sprintf(`"rate": %d`, rate), func(*fleettest.Post, http.Header) int {
		if !first.Swap(true) {
			select {
			case <-killed:
			case <-t.Context().Done():
			}
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	start := time.Now()
	f.Fill("drop", events)
	e.Await(events / 3)
	_ = f.WebhookLeader(notifiers).Kill()
	close(killed)

	e.Await(events)
	e.AwaitStatus("is idle", webhookIdle)
	for i, post := range e.Posts() { // a slow machine can only make a request later
		if allowed := rate * post.At.Sub(start).Seconds(); float64(i) > allowed+2 {
			t.Fatalf("request %d came when the rate allowed %.0f", i, allowed)
		}
	}
}

func TestEachEndpointGetsOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 10, "per_device": 1, "per_ip": 9}`)
	f.Sale("trial", `{"stock": 10, "test": true}`)
	f.Sale("gone", `{"stock": 10, "test": true}`)
	f.Await(f.Shopper("drop", "early", "device", "a").MustBuy().Ticket, sale.Confirmed)
	storetest.Eventually(t, "the early event is out", func() bool { return f.Count(`SELECT count(*) FROM outbox`) == 0 })
	_ = f.Notifier.Kill()
	all, paid := f.Endpoint(`"rate": 0`, nil), f.Endpoint(`"types": ["order.paid"]`, nil)

	f.Fill("trial", 3)
	f.Fill("gone", 3)
	ticket := f.Shopper("drop", "ann", "device", "b").MustBuy()
	storetest.Eventually(t, "all are written", func() bool { return f.Count(`SELECT count(*) FROM orders`) == 8 })
	f.Must(http.MethodDelete, api.SalePath("gone"), "", nil)
	f.Must(http.MethodPost, "/v1/orders/"+ticket.OrderID.String()+"/pay", `{"payment_ref": "ch_1"}`, nil)
	all.AwaitStatus("lags while no notifier runs", func(s sale.WebhookStatus) bool { return s.Lag >= 8 && s.OldestSeconds > 0 })
	f.Start("notifier")

	for e, want := range map[*fleettest.Endpoint][]string{all: {"order.confirmed", "order.paid"}, paid: {"order.paid"}} {
		e.AwaitStatus("is idle", webhookIdle)
		var types []string
		for _, post := range e.Posts() {
			types = append(types, post.Type)
			equal(t, "buyer", post.Data.Buyer, sale.Buyer{Shopper: "ann"})
			equal(t, "id", post.ID, fmt.Sprintf("evt_%s_%d", ticket.OrderID, post.Data.Version))
		}
		slices.Sort(types)
		equal(t, "types", fmt.Sprint(slices.Compact(types)), fmt.Sprint(want))
	}
}

func TestAFailingEndpointDelaysNoOtherAndLosesNothing(t *testing.T) {
	t.Parallel()
	const events, name = 40, "ann@shop.example" // no random ticket can spell it
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 100}`)
	var mended, throttled atomic.Bool
	failing := func(status int, when func(*fleettest.Post) bool) func(*fleettest.Post, http.Header) int {
		return func(post *fleettest.Post, _ http.Header) int {
			if !mended.Load() && when(post) {
				return status
			}
			return http.StatusOK
		}
	}
	isAnn := func(post *fleettest.Post) bool { return post.Data.Shopper == name }
	healthy := f.Endpoint(`"rate": 0`, nil)
	dead := f.Endpoint(`"rate": 20`, failing(http.StatusBadGateway, func(*fleettest.Post) bool { return true }))
	picky := f.Endpoint(`"attempts": 2`, failing(http.StatusInternalServerError, isAnn))
	busy := f.Endpoint(`"rate": 0`, func(_ *fleettest.Post, header http.Header) int {
		if throttled.Swap(true) {
			return http.StatusOK
		}
		header.Set("Retry-After", "3")
		return http.StatusTooManyRequests
	})

	ann := f.Shopper("drop", name).MustBuy()
	storetest.Eventually(t, "the pause is saved", func() bool {
		return f.Count(`SELECT count(*) FROM deliveries WHERE webhook_id = $1`, busy.ID) > 0 || len(busy.Posts()) > 1
	})
	f.Fill("drop", events-1)
	healthy.Await(events)
	picky.Await(events - 1)
	picky.AwaitStatus("gave up on one", func(s sale.WebhookStatus) bool { return webhookIdle(s) && s.GaveUp == 1 })
	dead.AwaitStatus("has an open breaker", func(s sale.WebhookStatus) bool { return s.Breaker == "open" && s.Lag >= events })
	storetest.Eventually(t, "the metrics agree", func() bool {
		return f.Notifier.Metric(`sluice_webhook_breaker_open{webhook="`+dead.ID+`"}`) == 1 &&
			f.Notifier.Metric(`sluice_webhook_gave_up{webhook="`+picky.ID+`"}`) == 1
	})
	mentions(t, f.MustRun("status"), dead.URL)

	var failed api.FailedDeliveries
	if err := json.Unmarshal([]byte(f.MustRun("webhook", "failed", picky.ID, "--json")), &failed); err != nil || len(failed.Deliveries) != 1 {
		t.Fatalf("gave up: %v, %v", failed, err)
	}
	d := failed.Deliveries[0]
	equal(t, "delivery", fmt.Sprint(d.OrderID, d.Type, d.Attempts, d.Error), fmt.Sprint(ann.OrderID, "order.confirmed", 2, "answered 500"))
	equal(t, "deliveries that name the shopper", f.Count(`SELECT count(*) FROM deliveries d WHERE strpos(d::text, $1) > 0`, name), 0)

	mended.Store(true)
	equal(t, "retry", f.MustRun("webhook", "retry", picky.ID), "Deliveries to be sent again: 1.\n")
	for _, e := range []*fleettest.Endpoint{picky, dead, busy} {
		e.Await(events)
		e.AwaitStatus("is idle", func(s sale.WebhookStatus) bool { return webhookIdle(s) && s.GaveUp == 0 })
	}
	posts := picky.Posts()
	equal(t, "the body sent again", string(posts[len(posts)-1].Raw), string(posts[slices.IndexFunc(posts, func(p fleettest.Post) bool { return isAnn(&p) })].Raw))
	posts = busy.Posts()
	if pause := posts[slices.IndexFunc(posts, func(p fleettest.Post) bool { return !isAnn(&p) })].At.Sub(posts[0].At); pause < 3*time.Second {
		t.Errorf("Retry-After was 3, yet the next event came after %s", pause)
	}
}

func TestAWebhooksCredentialsAreSentAndNeverShown(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 10}`)
	var seen atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		seen.Store(user + ":" + password + r.RequestURI)
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()

	var added api.NewWebhook
	out := f.MustRun("webhook", "add", "http://HUSH1:HUSH2@"+host+"/hooks/HUSH3?key=HUSH4", "--attempts=1", "--types=Order.Confirmed", "--json")
	succeeds(t, json.Unmarshal([]byte(out), &added))
	equal(t, "url", added.URL, "http://"+host+"/hooks/***")
	f.Fill("drop", 10)
	storetest.Eventually(t, "the breaker opens", func() bool { return f.Status().Webhooks[0].Breaker == "open" })
	equal(t, "request", seen.Load(), any("HUSH1:HUSH2/hooks/HUSH3?key=HUSH4"))

	shown := f.MustRun("webhook", "list", "--json") + f.MustRun("webhook", "failed", added.ID) + f.MustRun("status", "--json") + f.MustRun("webhook", "remove", added.ID)
	var changes json.RawMessage
	f.Must(http.MethodGet, "/v1/changes", "", &changes)
	shown += string(changes) + f.Notifier.Output()
	if strings.Contains(shown, "HUSH") || strings.Contains(shown, added.Secret) || !strings.Contains(shown, "webhook.remove") {
		t.Errorf("a credential is shown, or the removal is not:\n%s", shown)
	}
	equal(t, "rows left", f.Count(`SELECT (SELECT count(*) FROM webhooks) + (SELECT count(*) FROM deliveries)`), 0)

	for _, call := range [][2]string{{http.MethodDelete, ""}, {http.MethodGet, "/failed"}, {http.MethodPost, "/retry"}} {
		equal(t, call[0]+call[1], sale.CodeOf(f.Try(call[0], api.WebhookPath(added.ID)+call[1], "", nil)), sale.NotFound)
	}
	good := `{"url": "` + server.URL + `"`
	for body, field := range map[string]string{
		`{}`: "url", `{"url": "shop.example"}`: "url", good + `, "rate": -1}`: "rate", good + `, "types": ["paid"]}`: "types", good + `, "attempts": 11}`: "attempts",
	} {
		if err := f.Try(http.MethodPost, "/v1/webhooks", body, nil); sale.CodeOf(err) != sale.InvalidRequest || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("%s got %v, which should name %s", body, err, field)
		}
	}
}
