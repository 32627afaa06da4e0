package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestPaymentsRaceExpiry(t *testing.T) {
	t.Parallel()
	const n = 10_000
	f := fleettest.Start(t)
	f.Rules(`{"drain_rate": 0, "expiry_paused": true}`)
	drop := f.Sale("drop", fmt.Sprintf(`{"stock": %d, "per_shopper": 0, "pay_within": "1h"}`, n))
	orders := orderPastTheDoor(t, f, drop, slices.Repeat([]string{"ann"}, n)...)
	awaitRemaining(f, "drop", 0)
	f.DB().MustExec(`UPDATE orders SET pay_by = now() - interval '1 hour'`)

	// Expiry starts once payments are in full flow, and the last payments wait for it, so that each side wins some.
	answers := fleettest.Crowd(n, 64, func(i int) fleettest.Reply {
		if i == n/4 {
			f.Rules(`{"expiry_paused": false}`)
		}
		order := &orders[i*7919%n] // all over the table
		if i >= n-10 {
			f.Await(order.Ticket, sale.Expired)
		}
		return fleettest.Insist(func() fleettest.Reply {
			_, err := shopCall(f, order.OrderID, "pay", api.Payment{PaymentRef: "pi"})
			if err != nil && sale.CodeOf(err) == "" {
				return fleettest.Reply{}
			}
			return fleettest.Reply{Code: sale.CodeOf(err), HTTP: http.StatusOK, Ticket: sale.Ticket{OrderID: order.OrderID}}
		})
	})

	var stored []sale.Order
	succeeds(t, f.DB().Select(&stored, `SELECT id, status, version FROM orders`))
	ends := map[string]string{}
	for _, o := range stored {
		ends[o.OrderID.String()] = fmt.Sprint(o.Status, o.Version)
	}
	for _, a := range answers {
		// Version 3 is one change after the confirmation.
		equal(t, "the order whose payment got "+string(a.Code), ends[a.OrderID.String()], map[sale.Code]string{"": "paid3", sale.OrderExpired: "expired3"}[a.Code])
	}
	expired := fleettest.Tally(answers)[string(sale.OrderExpired)]
	t.Logf("%d paid, %d expired", n-expired, expired)

	awaitRemaining(f, "drop", expired)
	refused(t, f.Shopper("drop", "bob").Buy(expired+1, ""), http.StatusConflict, sale.NotEnoughStock)
	f.Await(f.Shopper("drop", "bob").Buy(expired, "").Ticket.Ticket, sale.Confirmed)
	refused(t, f.Shopper("drop", "cy").Buy(1, ""), http.StatusConflict, sale.SoldOut)
	equal(t, "sold", f.Audit("drop").Sold, n)
}

func TestTheShopIsAnsweredWhileKafkaIsFrozen(t *testing.T) {
	t.Parallel()
	stores, kafka := linkedKafkaStores(t)
	f, _ := wholeFleet(t, stores)
	f.Sale("drop", `{"stock": 2}`)
	paid, cancelled := confirmedOrder(f, "drop", "ann"), confirmedOrder(f, "drop", "bob")

	kafka.Freeze()
	shopDoes(t, f, paid.OrderID, "pay", api.Payment{PaymentRef: "pi"})
	shopDoes(t, f, cancelled.OrderID, "cancel", nil)
	kafka.Heal()
	f.Await(paid.Ticket, sale.Paid)
	f.Await(cancelled.Ticket, sale.Cancelled)
	awaitRemaining(f, "drop", 1)
}

func TestAFailoverThatMissedCancellationsStrandsNothing(t *testing.T) {
	t.Parallel()
	stores, redis := storetest.New(t), storetest.Sentinel(t)
	stores.RedisURL = redis.URL
	f, _ := wholeFleet(t, stores)
	f.Sale("drop", `{"stock": 6}`)
	var early []sale.Order
	for _, shopper := range []string{"ann", "bob", "cy"} {
		early = append(early, confirmedOrder(f, "drop", shopper))
	}

	redis.StopFollowing()
	for _, o := range early {
		shopDoes(t, f, o.OrderID, "cancel", nil)
		f.Await(o.Ticket, sale.Cancelled)
	}
	late := confirmedOrder(f, "drop", "di")
	redis.Failover()

	awaitRemaining(f, "drop", 5)
	f.Await(early[0].Ticket, sale.Cancelled)
	f.Await(late.Ticket, sale.Confirmed)
	refused(t, awaitCode(t, sale.LimitReached, f.Shopper("drop", "di").AskToken), http.StatusConflict, sale.LimitReached)
	for _, ticket := range append(f.Fill("drop", 4), f.Shopper("drop", "ann").MustBuy()) {
		f.Await(ticket.Ticket, sale.Confirmed)
	}
	awaitRemaining(f, "drop", 0)
	equal(t, "sold", f.Count(`SELECT sold FROM stock`), 6)
}
