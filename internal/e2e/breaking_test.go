package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

const republishedClaims = `sluice_repairs_total{action="republished"}`

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// wholeFleet runs one process of each kind on the stores, and returns the consumer too.
func wholeFleet(t *testing.T, stores storetest.Env) (*fleettest.Fleet, *fleettest.Service) {
	t.Helper()
	f := fleettest.New(t, stores)
	return f, f.StartAll("admin", "ingest", "notifier", "consumer")[3]
}

// viaLink returns a store's URL with a link in front of the store.
func viaLink(t *testing.T, storeURL string) (string, *storetest.Link) {
	t.Helper()
	u, err := url.Parse(storeURL)
	succeeds(t, err)
	link := storetest.Proxy(t, u.Host)
	u.Host = link.Addr
	return u.String(), link
}

// linkedKafkaStores are the shared stores, but with a Kafka that the test may break.
func linkedKafkaStores(t *testing.T) (storetest.Env, *storetest.Link) {
	t.Helper()
	stores, link := storetest.New(t), storetest.LinkedKafka(t)
	stores.KafkaBrokers = []string{link.Addr}
	return stores, link
}

// askKafka sends a request that Sluice itself never would, as an operator's tools do.
func askKafka(f *fleettest.Fleet, request kmsg.Request) {
	f.T.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.Stores.KafkaBrokers...))
	if err == nil {
		defer client.Close()
		_, err = client.Request(f.T.Context(), request)
	}
	if err != nil {
		f.T.Fatal(err)
	}
}

// slipIn puts messages on the intents topic without going through the gate.
func slipIn(t *testing.T, f *fleettest.Fleet, messages ...[]byte) {
	t.Helper()
	q, err := queue.Open(queue.Config{Brokers: f.Stores.KafkaBrokers}, f.Stores.Prefix, "test", slog.New(slog.DiscardHandler))
	succeeds(t, err)
	defer q.Close()
	storetest.Eventually(t, "Kafka takes the messages", func() bool {
		_, err := q.Publish(t.Context(), sale.Intents, messages)
		return err == nil
	})
}

// unclaimedIntent is an intent whose claim Redis has lost.
func unclaimedIntent(t *testing.T, s api.Sale, shopper string) *sale.Intent {
	t.Helper()
	keys, err := seal.ParseKeys(fleettest.Secret)
	succeeds(t, err)
	ticket := keys.NewTicket(s.UID)
	return &sale.Intent{
		OrderID: seal.ReadTicket(ticket).OrderID, Ticket: ticket, Sale: s.ID, SaleUID: s.UID,
		Quantity: 1, Buyer: sale.Buyer{Shopper: shopper}, AcceptedAt: time.Now(),
	}
}

// addShopTrigger runs PL/pgSQL before each new order, as a shop's own trigger would. A second call replaces the first.
func addShopTrigger(f *fleettest.Fleet, body string) {
	f.DB().MustExec(`
		CREATE OR REPLACE FUNCTION shop_check() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + ` RETURN NEW; END $$;
		CREATE OR REPLACE TRIGGER shop_check BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION shop_check()`)
}

const refuseSuspects = `IF NEW.shopper_id LIKE 'suspect%' THEN RAISE 'fraud check says no'; END IF;`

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

func awaitOnSale(f *fleettest.Fleet, saleID string, units int) {
	f.T.Helper()
	storetest.Eventually(f.T, fmt.Sprint(units, " units are on sale"), func() bool {
		r := f.Shopper(saleID, "onlooker").Do(http.MethodGet, "", "")
		return r.State == sale.StateOpen && r.Remaining == units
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
	awaitOnSale(f, saleID, left)
	tally := fleettest.Tally(fleettest.Crowd(left+3, 4, func(i int) fleettest.Reply {
		return f.Shopper(saleID, fmt.Sprint("latecomer-", i)).Buy(1, "")
	}))
	equal(t, fmt.Sprint("accepted of ", tally), tally["202"], left)
	f.Rules(`{"drain_paused": false}`)
	f.AwaitDrained(saleID)
	var audit sale.Audit
	storetest.Eventually(t, "the audit can reach the stores", func() bool {
		return f.Try(http.MethodGet, api.SalePath(saleID)+"/audit", "", &audit) == nil
	})
	equal(t, "the audit's problems", strings.Join(audit.Problems, "; "), "")
	equal(t, "units sold", audit.Sold, audit.Stock)
	equal(t, "rejected or failed", f.Count(`SELECT count(*) FROM unfilled WHERE sale_id = $1 AND reason <> 'discarded'`, saleID), 0)
}
