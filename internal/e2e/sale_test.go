package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
)

func TestACrowdBuysExactlyTheStock(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	ingests := []*fleettest.Service{f.Ingest, f.Start("ingest")}
	f.Sale("drop", `{"stock": 1000}`)

	replies := fleettest.Crowd(20_000, 200, func(i int) fleettest.Reply {
		return f.Shopper("drop", fmt.Sprint("shopper-", i)).At(ingests[i%2]).Buy(1, "")
	})
	tally := fleettest.Tally(replies)
	equal(t, "accepted", tally["202"], 1000)
	equal(t, fmt.Sprint("refused for stock in ", tally), tally["sold_out"]+tally["gate_full"], 19_000)
	for _, r := range replies {
		if r.HTTP == http.StatusAccepted {
			f.Await(r.Ticket.Ticket, sale.Confirmed)
		}
	}
	equal(t, "shoppers with a row", f.Count(`SELECT count(DISTINCT shopper_id) FROM orders WHERE status = 'confirmed'`), 1000)
	equal(t, "outcomes", f.Count(`SELECT count(*) FROM outcomes`), 1000)
	equal(t, "sold", f.Audit("drop").Sold, 1000)
}
