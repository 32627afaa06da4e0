package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestChangingARunningSale(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	patch := func(t *testing.T, id, terms string, want sale.Code) (s api.Sale) {
		t.Helper()
		err := f.Try(http.MethodPatch, api.SalePath(id), terms, &s)
		equal(t, fmt.Sprint("the refusal of ", terms, " (", err, ")"), sale.CodeOf(err), want)
		return s
	}
	at := func(d time.Duration) string { return time.Now().Add(d).Format(time.RFC3339Nano) }

	t.Run("a restock reopens it", func(t *testing.T) {
		f.Sale("restock", `{"stock": 2}`)
		f.Fill("restock", 2)
		awaitCode(t, sale.SoldOut, f.Shopper("restock", "ann").AskToken)
		equal(t, "remaining", patch(t, "restock", `{"stock": 5}`, "").Remaining, 3)
		awaitRemaining(f, "restock", 3)
		f.Fill("restock", 3)
		refused(t, f.Shopper("restock", "ann").Buy(1, ""), http.StatusConflict, sale.SoldOut)
		equal(t, "sold", f.AwaitDrained("restock").Sold, 5)
	})

	t.Run("stock goes down only by what is unclaimed", func(t *testing.T) {
		f.Sale("lower", `{"stock": 100}`)
		f.Rules(`{"drain_paused": true}`)
		accepted := f.Fill("lower", 80)
		patch(t, "lower", `{"stock": 50, "title": "half"}`, sale.Conflict)
		kept := patch(t, "lower", `{}`, "")
		equal(t, "after the refusal", fmt.Sprint(kept.Stock, kept.Remaining, kept.Title), "100 20")
		equal(t, "state", patch(t, "lower", `{"stock": 80}`, "").State, sale.StateSoldOut)
		f.Rules(`{"drain_paused": false}`)
		for _, ticket := range accepted {
			f.Await(ticket.Ticket, sale.Confirmed)
		}
		patch(t, "lower", `{"stock": 79}`, sale.Conflict)
		equal(t, "sold", f.Audit("lower").Sold, 80)
	})

	t.Run("lowering races the crowd and rejects nobody", func(t *testing.T) {
		f.Sale("race", `{"stock": 200}`)
		// One at a time, since a change that was overtaken would raise the stock, perhaps after the crowd has left.
		var operator sync.Mutex
		stock := 210
		lower := func() {
			operator.Lock()
			defer operator.Unlock()
			stock -= 20
			_ = f.Try(http.MethodPatch, api.SalePath("race"), fmt.Sprintf(`{"stock": %d}`, stock), nil) // refused once too many are claimed
		}
		replies := fleettest.Crowd(240, 16, func(i int) fleettest.Reply {
			if i%20 == 10 {
				lower()
			}
			return f.Shopper("race", fmt.Sprint("shopper-", i)).Buy(1, "")
		})
		after := f.AwaitDrained("race")
		equal(t, "accepted", fleettest.Tally(replies)["202"], after.Sold)
		equal(t, "sold", f.Audit("race").Sold, after.Stock)
	})

	t.Run("variants come and go", func(t *testing.T) {
		f.Sale("sizes", `{"variants": {"42": 1, "43": 1}}`)
		ticket := f.Shopper("sizes", "ann").Buy(1, "42").Ticket
		f.Await(ticket.Ticket, sale.Confirmed)
		patch(t, "sizes", `{"variants": {"42": null}}`, sale.Conflict)
		patch(t, "sizes", `{"stock": 9}`, sale.InvalidRequest)
		equal(t, "left", fmt.Sprint(patch(t, "sizes", `{"variants": {"43": null, "44": 3}}`, "").VariantsLeft), "map[42:0 44:3]")
		shopDoes(t, f, ticket.OrderID, "cancel", nil)
		awaitRemaining(f, "sizes", 4)
		equal(t, "stock", patch(t, "sizes", `{"variants": {"42": null}}`, "").Stock, 3)
		equal(t, "available", f.Audit("sizes").Available, 3)
	})

	t.Run("pausing, putting off and ending close the door but finish what was accepted", func(t *testing.T) {
		f.Sale("door", `{"stock": 10}`)
		f.Rules(`{"drain_paused": true}`)
		ann := f.Shopper("door", "ann")
		token := ann.Token()
		ticket := fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket
		for _, c := range []struct {
			closing, opening string
			code             sale.Code
		}{
			{`{"paused": true}`, `{"paused": false}`, sale.Paused},
			{`{"starts_at": "` + at(time.Hour) + `"}`, `{"starts_at": "` + at(-time.Minute) + `"}`, sale.NotStarted},
			{`{"ends_at": "` + at(0) + `"}`, `{"ends_at": null}`, sale.Ended},
		} {
			bob := f.Shopper("door", "bob-"+string(c.code))
			unspent := bob.Token()
			patch(t, "door", c.closing, "")
			awaitCode(t, c.code, f.Shopper("door", "cy").AskToken)
			equal(t, "an order with an earlier token", bob.Order(unspent, 1, "").Code, c.code)
			equal(t, "a repeat", ann.Order(token, 1, "").Ticket.Ticket, ticket.Ticket)
			patch(t, "door", `{"per_device": 1}`, sale.Conflict)
			patch(t, "door", c.opening, "")
			awaitCode(t, "", func() fleettest.Reply { return bob.Order(unspent, 1, "") })
		}
		patch(t, "door", `{"ends_at": "`+at(0)+`", "per_shopper": 2}`, "")
		f.Rules(`{"drain_paused": false}`)
		equal(t, "sold", f.AwaitDrained("door").Sold, 4)
		shopDoes(t, f, ticket.OrderID, "pay", api.Payment{PaymentRef: "pi"})
	})

	t.Run("only a test sale or an untouched one can be deleted", func(t *testing.T) {
		remove := func(id string) sale.Code { return sale.CodeOf(f.Try(http.MethodDelete, api.SalePath(id), "", nil)) }
		f.Sale("claimed", `{"stock": 5}`)
		f.Rules(`{"drain_paused": true}`)
		ticket := f.Shopper("claimed", "ann").MustBuy()
		equal(t, "with a claim", remove("claimed"), sale.Conflict)
		f.Rules(`{"drain_paused": false}`)
		f.Await(ticket.Ticket, sale.Confirmed)
		equal(t, "with an order", remove("claimed"), sale.Conflict)
		awaitRemaining(f, "claimed", 4)

		f.Sale("untouched", `{"stock": 5}`)
		equal(t, "untouched", remove("untouched"), "")
		equal(t, "again", remove("untouched"), sale.NotFound)

		f.Sale("trial", `{"stock": 5, "test": true, "pay_within": "1h"}`)
		old, bob := confirmedOrder(f, "trial", "ann"), f.Shopper("trial", "bob")
		token := bob.Token()
		equal(t, "a test sale", remove("trial"), "")
		shopIsRefused(t, f, old.OrderID, "cancel", nil, sale.NotFound)
		f.Sale("trial", `{"stock": 7}`)
		awaitRemaining(f, "trial", 7)
		refused(t, bob.Order(token, 1, ""), http.StatusForbidden, sale.TokenInvalid)
		equal(t, "ann's order in the new sale", confirmedOrder(f, "trial", "ann").Status, sale.Confirmed)
		storetest.Eventually(t, "the old sale's keys are gone", func() bool {
			return len(f.Redis().Keys(t.Context(), fmt.Sprintf("%s:{trial:%d}:[^t]*", f.Stores.Prefix, old.SaleUID)).Val()) == 0
		})
	})
}
