package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestAcceptedOrdersOutlastEveryMode(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 100}`)
	set := func(rules string) {
		f.Rules(rules)
		f.AwaitRules()
	}
	order := func(s *fleettest.Shopper, token string) fleettest.Reply {
		return fleettest.Insist(func() fleettest.Reply { return s.Order(token, 1, "") })
	}
	for _, c := range []struct {
		mode             sale.Mode
		state            sale.State
		newcomer, holder sale.Code
	}{
		{sale.ModeReadOnly, sale.StatePaused, sale.Paused, sale.Paused},
		{sale.ModeWait, sale.StateOpen, sale.GateFull, ""},
		{sale.ModeSoldOut, sale.StateSoldOut, sale.SoldOut, ""},
		{sale.ModeBusy, sale.StateOpen, sale.Busy, ""},
	} {
		t.Run(string(c.mode), func(t *testing.T) {
			set(`{"mode": "normal", "drain_paused": true}`)
			buyer, holder, newcomer := f.Shopper("drop", "buyer-"+t.Name()), f.Shopper("drop", "holder-"+t.Name()), f.Shopper("drop", "newcomer")
			spent, held := buyer.Token(), holder.Token()
			accepted := order(buyer, spent)
			equal(t, "the order", accepted.Status, sale.Queued)

			set(fmt.Sprintf(`{"mode": %q, "message": "Back at noon", "drain_paused": false}`, c.mode))
			for _, path := range []string{"/captcha", "/tokens"} {
				r := newcomer.Do(http.MethodPost, path, "")
				equal(t, path, fmt.Sprint(r.Code, ": ", r.Detail), string(c.newcomer)+": Back at noon")
			}
			equal(t, "the sale's state", newcomer.Do(http.MethodGet, "", "").State, c.state)
			equal(t, "a token's holder", order(holder, held).Code, c.holder)
			equal(t, "the retry", order(buyer, spent).OrderID, accepted.OrderID)
			f.Await(accepted.Ticket.Ticket, sale.Confirmed)
			equal(t, "shown as forced", f.Status().ForcedSoldOut, c.mode == sale.ModeSoldOut)
			storetest.Eventually(t, "the sale's funnel counts the refusals", func() bool {
				var funnel api.Funnel
				f.Must(http.MethodGet, "/v1/sales/drop/funnel", "", &funnel)
				return funnel.Refusals[c.newcomer] >= 2
			})
		})
	}

	t.Run("features off", func(t *testing.T) {
		set(`{"mode": "normal"}`)
		f.AwaitDrained("drop")
		ann := f.Shopper("drop", "ann")
		set(`{"drain_rate": 1, "drain_paused": true, "streams_enabled": false, "estimates_enabled": false, "audio_enabled": false}`)
		ticket := ann.MustBuy()
		equal(t, "the estimate", ticket.ETASeconds, 0)
		refused(t, ann.Do(http.MethodPost, "/captcha/audio", "{}"), http.StatusServiceUnavailable, sale.Busy)
		awaitCode(t, sale.Busy, func() fleettest.Reply { return ann.At(f.Notifier).Do(http.MethodGet, "/v1/tickets/none/events", "") })
		set(`{"estimates_enabled": true}`)
		equal(t, "the estimate is back", f.Poll(ticket.Ticket).ETASeconds > 0, true)
		set(`{"drain_paused": false}`)
		f.Await(ticket.Ticket, sale.Confirmed)
	})

	t.Run("a limited order is never told no", func(t *testing.T) {
		set(`{"limits": [{"name": "machine", "route": "orders", "rate": 1, "per": "24h"}]}`)
		bob := f.Shopper("drop", "bob")
		token := bob.Token()
		accepted, retry := bob.Order(token, 1, ""), bob.Order(token, 1, "")
		refused(t, retry, http.StatusServiceUnavailable, sale.OutcomeUnknown)
		equal(t, "its ticket", retry.Ticket.Ticket, accepted.Ticket.Ticket)
		equal(t, "by rule", f.Ingest.Metric(`sluice_limit_refused_total{rule="machine"}`), 1)
	})
}
