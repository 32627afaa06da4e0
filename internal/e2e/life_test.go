package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// shopCall pays, extends or cancels with the shop's token.
func shopCall(f *fleettest.Fleet, id uuid.UUID, action string, body any) (o sale.Order, err error) {
	shop := api.Client{URL: f.Admin.URL, Token: fleettest.ShopToken}
	err = shop.Do(f.T.Context(), http.MethodPost, api.OrderPath(id.String())+"/"+action, body, &o)
	return o, err
}

func shopDoes(t *testing.T, f *fleettest.Fleet, id uuid.UUID, action string, body any) sale.Order {
	t.Helper()
	o, err := shopCall(f, id, action, body)
	if err != nil {
		t.Fatalf("%s: %v", action, err)
	}
	return o
}

func shopIsRefused(t *testing.T, f *fleettest.Fleet, id uuid.UUID, action string, body any, code sale.Code) {
	t.Helper()
	_, err := shopCall(f, id, action, body)
	equal(t, fmt.Sprint("the refusal of ", action, " ", body), sale.CodeOf(err), code)
}

func storedOrder(f *fleettest.Fleet, id uuid.UUID) (o sale.Order) {
	f.T.Helper()
	f.Must(http.MethodGet, api.OrderPath(id.String()), "", &o)
	return o
}

func confirmedOrder(f *fleettest.Fleet, saleID, shopper string) sale.Order {
	f.T.Helper()
	ticket := f.Shopper(saleID, shopper).MustBuy()
	storetest.Eventually(f.T, "the order is written", func() bool {
		r := f.Poll(ticket.Ticket)
		return r.HTTP == http.StatusOK && r.Status != sale.Queued
	})
	return storedOrder(f, ticket.OrderID)
}

func TestAnOrdersLife(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	first, second := api.Payment{PaymentRef: "pi_1"}, api.Payment{PaymentRef: "pi_2"}
	buyOnceBack := func(t *testing.T, id string) string {
		t.Helper()
		return awaitCode(t, "", func() fleettest.Reply { return f.Shopper(id, "ann").Buy(1, "") }).Ticket.Ticket
	}

	t.Run("paying is safe to repeat", func(t *testing.T) {
		f.Sale("pay", `{"stock": 1, "pay_within": "1h"}`)
		o := confirmedOrder(f, "pay", "ann")
		equal(t, "time to pay", o.PayBy.Sub(o.ChangedAt), time.Hour)
		for range 2 {
			paid := shopDoes(t, f, o.OrderID, "pay", first)
			equal(t, "the order", fmt.Sprintf("%s %s %s %d", paid.Status, paid.Change, paid.PaymentRef, paid.Version), "paid paid pi_1 3")
		}
		shopIsRefused(t, f, o.OrderID, "pay", second, sale.AlreadyPaid)
		late := shopDoes(t, f, o.OrderID, "extend", api.Extension{PayBy: o.PayBy.Add(time.Hour)})
		equal(t, "the order after a late extension", fmt.Sprint(late.Status, late.Version), "paid3")
		equal(t, "a paid ticket's deadline", f.Await(o.Ticket, sale.Paid).PayBy, nil)
		equal(t, "sold", f.Audit("pay").Sold, 1)
	})

	t.Run("cancelling gives back the unit and the allowance", func(t *testing.T) {
		f.Sale("cancel", `{"stock": 1}`)
		o := confirmedOrder(f, "cancel", "ann")
		shopDoes(t, f, o.OrderID, "pay", first)
		for range 2 {
			equal(t, "version", shopDoes(t, f, o.OrderID, "cancel", nil).Version, 4)
		}
		shopIsRefused(t, f, o.OrderID, "pay", first, sale.OrderCancelled)
		f.Await(buyOnceBack(t, "cancel"), sale.Confirmed)
		equal(t, "sold", f.Audit("cancel").Sold, 1)
	})

	t.Run("expiry reopens a sold-out sale", func(t *testing.T) {
		f.Sale("expire", `{"stock": 1, "pay_within": "300ms"}`)
		o := confirmedOrder(f, "expire", "ann")
		f.Await(o.Ticket, sale.Expired)
		equal(t, "expired early", storedOrder(f, o.OrderID).ChangedAt.Before(*o.PayBy), false)
		shopIsRefused(t, f, o.OrderID, "pay", first, sale.OrderExpired)
		shopIsRefused(t, f, o.OrderID, "extend", api.Extension{PayBy: time.Now().Add(time.Hour)}, sale.OrderExpired)
		shopIsRefused(t, f, o.OrderID, "cancel", nil, sale.OrderExpired)
		f.Await(buyOnceBack(t, "expire"), sale.Expired)
	})

	t.Run("extending never shortens", func(t *testing.T) {
		f.Sale("extend", `{"stock": 1, "pay_within": "1h"}`)
		o := confirmedOrder(f, "extend", "ann")
		later := o.PayBy.Add(time.Hour)
		for _, payBy := range []time.Time{later.Add(999), later.Add(999), *o.PayBy} {
			extended := shopDoes(t, f, o.OrderID, "extend", api.Extension{PayBy: payBy})
			equal(t, "the order", fmt.Sprint(extended.Change, extended.Version, extended.PayBy), fmt.Sprint("extended", 3, &later))
		}
		storetest.Eventually(t, "the ticket has the new deadline", func() bool {
			payBy := f.Poll(o.Ticket).PayBy
			return payBy != nil && payBy.Equal(later.Truncate(time.Millisecond))
		})
		shopIsRefused(t, f, o.OrderID, "extend", nil, sale.InvalidRequest)
		shopIsRefused(t, f, o.OrderID, "extend", api.Extension{PayBy: later.AddDate(2, 0, 0)}, sale.InvalidRequest)
		shopIsRefused(t, f, o.OrderID, "pay", nil, sale.InvalidRequest)
		shopIsRefused(t, f, o.OrderID, "pay", api.Payment{PaymentRef: "a\x00b"}, sale.InvalidRequest)
		shopIsRefused(t, f, uuid.New(), "pay", first, sale.NotFound)
	})

	t.Run("an order that the shop's database will not expire holds up no other", func(t *testing.T) {
		f := f.For(t)
		f.Sale("stuck", `{"stock": 3, "pay_within": "1h"}`)
		f.DB().MustExec(`ALTER TABLE orders ADD CONSTRAINT shops_own CHECK (shopper_id <> 'stuck' OR status <> 'expired')`)
		stuck, others := confirmedOrder(f, "stuck", "stuck"), f.Fill("stuck", 2)
		f.AwaitDrained("stuck")
		f.DB().MustExec(`UPDATE orders SET pay_by = now() WHERE sale_id = 'stuck'`)
		for _, other := range others {
			f.Await(other.Ticket, sale.Expired)
		}
		f.DB().MustExec(`ALTER TABLE orders DROP CONSTRAINT shops_own`)
		f.Await(stuck.Ticket, sale.Expired)
	})

	t.Run("a pause gives back exactly the time that it took", func(t *testing.T) {
		f.Sale("long", `{"stock": 1, "pay_within": "1h"}`)
		f.Sale("short", `{"stock": 1, "pay_within": "400ms"}`)
		before := confirmedOrder(f, "long", "ann")
		f.Rules(`{"expiry_paused": true}`)
		during := confirmedOrder(f, "short", "ann")
		storetest.Eventually(t, "the deadline is well past", func() bool { return time.Since(*during.PayBy) > 600*time.Millisecond })
		equal(t, "status in the pause", storedOrder(f, during.OrderID).Status, sale.Confirmed)
		f.Rules(`{"expiry_paused": false}`)

		var pause struct{ Began, Ended time.Time }
		succeeds(t, f.DB().Get(&pause, `SELECT began_at AS began, ended_at AS ended FROM expiry_pauses`))
		f.Await(during.Ticket, sale.Expired)
		equal(t, "time after the pause", storedOrder(f, during.OrderID).PayBy.Sub(pause.Ended), 400*time.Millisecond)
		storetest.Eventually(t, "the pause is repaid", func() bool { return f.Count(`SELECT count(*) FROM expiry_pauses WHERE repaid`) == 1 })
		// As if the consumer had died just before it noted that.
		f.DB().MustExec(`UPDATE expiry_pauses SET repaid = false`)
		storetest.Eventually(t, "it is repaid again", func() bool { return f.Count(`SELECT count(*) FROM expiry_pauses WHERE repaid`) == 1 })
		after := storedOrder(f, before.OrderID)
		equal(t, "time given back", after.PayBy.Sub(*before.PayBy), pause.Ended.Sub(pause.Began))
		equal(t, "the change", fmt.Sprint(after.Change, after.Version), "extended3")
	})
}
