package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestShoppersWhoAskAtOnceEachSeeTheirOwnTickets(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 200, "per_shopper": 2}`)
	const crowd = 60
	shopper := func(i int) *fleettest.Shopper { return f.Shopper("drop", fmt.Sprint("s", i%crowd)) }
	bought := make([]string, crowd)
	for i := range bought {
		for range i % 3 {
			bought[i] += shopper(i).MustBuy().Ticket
		}
	}
	for i, r := range fleettest.Crowd(5*crowd, crowd, func(i int) fleettest.Reply { return shopper(i).Do(http.MethodGet, "/me", "") }) {
		var me struct{ Tickets []sale.Ticket }
		equal(t, "the status", r.HTTP, http.StatusOK)
		succeeds(t, json.Unmarshal(r.Body, &me))
		shown := ""
		for _, ticket := range me.Tickets {
			shown += ticket.Ticket
		}
		equal(t, "the tickets", shown, bought[i%crowd])
	}
}

// With so many sales, neither the catalog nor repair looks at each of them at every step.
func TestQuietSalesAmongManyAreStillWatched(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	for i := range 200 {
		f.Sale(fmt.Sprint("sale-", i), `{"stock": 2}`)
	}
	f.Fill("sale-0", 2)
	storetest.Eventually(t, "the list, which asks for no sale, shows the orders", func() bool {
		var list api.Sales
		f.Must(http.MethodGet, "/v1/sales?search=sale-0", "", &list)
		return list.Sales[0].Sold == 2
	})

	// This leaves the time of the last change as it was, so no catalog sees it.
	state := fmt.Sprintf("%s:{sale-1:%d}:state", f.Stores.Prefix, f.Count(`SELECT uid FROM sales WHERE id = 'sale-1'`))
	succeeds(t, f.Redis().HSet(t.Context(), state, "ready", "another primary").Err())
	storetest.Eventually(t, "repair has opened the sale under the true primary", func() bool {
		ready := f.Redis().HGet(t.Context(), state, "ready").Val()
		return ready != "" && ready != "another primary"
	})
	f.Await(f.Shopper("sale-1", "ann").MustBuy().Ticket, sale.Confirmed)
}
