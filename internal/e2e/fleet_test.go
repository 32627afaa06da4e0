package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// wholeFleet runs one process of each kind on the stores, and returns the consumer too.
func wholeFleet(t *testing.T, stores storetest.Env) (*fleettest.Fleet, *fleettest.Service) {
	t.Helper()
	f := fleettest.New(t, stores)
	return f, f.StartAll("admin", "ingest", "notifier", "consumer")[3]
}

func buyAs(f *fleettest.Fleet, saleID, name string, n int) (tickets []sale.Ticket) {
	f.T.Helper()
	for i := range n {
		tickets = append(tickets, f.Shopper(saleID, fmt.Sprint(name, "-", i)).MustBuy())
	}
	return tickets
}

func awaitTickets(f *fleettest.Fleet, status sale.Status, tickets []sale.Ticket) {
	f.T.Helper()
	for _, ticket := range tickets {
		f.Await(ticket.Ticket, status)
	}
}

func awaitRemaining(f *fleettest.Fleet, saleID string, units int) {
	f.T.Helper()
	storetest.Eventually(f.T, fmt.Sprint(units, " units remain of ", saleID), func() bool {
		r := f.Shopper(saleID, "onlooker").Do(http.MethodGet, "", "")
		return r.HTTP == http.StatusOK && r.Remaining == units && r.State != sale.StatePaused
	})
}

func awaitNoBacklog(f *fleettest.Fleet) {
	f.T.Helper()
	storetest.Eventually(f.T, "the consumers have finished every intent", func() bool {
		status := f.Status()
		return status.Partitions > 0 && status.Backlog == 0
	})
}

// sellsExactly shows that nothing is oversold or stranded: a crowd gets just the units that should be left,
// and then the whole stock is in orders, with nobody rejected who was accepted.
func sellsExactly(t *testing.T, f *fleettest.Fleet, saleID string, left int) {
	t.Helper()
	awaitRemaining(f, saleID, left)
	tally := fleettest.Tally(fleettest.Crowd(left+3, 4, func(i int) fleettest.Reply {
		return f.Shopper(saleID, fmt.Sprint("latecomer-", i)).Buy(1, "")
	}))
	equal(t, fmt.Sprint("accepted of ", tally), tally["202"], left)
	f.Rules(`{"drain_paused": false}`)
	f.AwaitDrained(saleID)
	audit := f.For(t).Audit(saleID)
	equal(t, "units sold", audit.Sold, audit.Stock)
	equal(t, "rejected or failed", f.Count(`SELECT count(*) FROM unfilled WHERE sale_id = $1 AND reason <> 'discarded'`, saleID), 0)
}
