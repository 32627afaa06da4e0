package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func printedJSON[T any](t *testing.T, f *fleettest.Fleet, args ...string) (v T) {
	t.Helper()
	succeeds(t, json.Unmarshal([]byte(f.MustRun(append(args, "--json")...)), &v))
	return v
}

func TestListingAndExportingOrders(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	drop := f.Sale("drop", `{"stock": 3, "price": 12900, "currency": "EUR", "pay_within": "1h"}`)
	f.Sale("trial", `{"stock": 1, "test": true}`)
	ann, formula, cy := confirmedOrder(f, "drop", "ann"), confirmedOrder(f, "drop", "=1+1"), confirmedOrder(f, "drop", "cy")
	confirmedOrder(f, "trial", "ann")
	f.Await(orderPastTheDoor(t, f, drop, "late")[0].Ticket, sale.Rejected)
	f.MustRun("orders", "pay", formula.OrderID.String(), "--payment-ref", "@pi")
	f.MustRun("orders", "extend", ann.OrderID.String(), "--pay-by", "+2h")
	f.MustRun("orders", "cancel", cy.OrderID.String())
	equal(t, "shown", printedJSON[sale.Order](t, f, "orders", "show", ann.OrderID.String()).Change, sale.Extended)

	t.Run("filters and pages", func(t *testing.T) {
		for query, want := range map[string]string{
			"":                       "drop/ann drop/=1+1 drop/cy trial/ann ",
			"sale=trial":             "trial/ann ",
			"shopper=ann":            "drop/ann trial/ann ",
			"shopper=ann&sale=drop":  "drop/ann ",
			"status=paid":            "drop/=1+1 ",
			"status=rejected":        "drop/late ",
			"status=failed":          "",
			"status=paid&shopper=cy": "",
		} {
			got, page := "", api.Orders{}
			for after := ""; ; after = page.Next.String() {
				f.Must(http.MethodGet, "/v1/orders?limit=1&after="+after+"&"+query, "", &page)
				for _, o := range page.Orders {
					got += o.Sale + "/" + o.Shopper + " "
				}
				if page.Next == nil {
					break
				}
			}
			equal(t, query, got, want)
		}
		for query, code := range map[string]sale.Code{
			"?sale=typo": sale.NotFound, "?status=sold": sale.InvalidRequest, "?after=7": sale.InvalidRequest,
			"?shopper=%00": sale.InvalidRequest, "?limit=0": sale.InvalidRequest, "/export?format=xls": sale.InvalidRequest,
		} {
			equal(t, query, sale.CodeOf(f.Try(http.MethodGet, "/v1/orders"+query, "", nil)), code)
		}
		mentions(t, f.MustRun("orders", "list", "--limit", "1"), "--after "+ann.OrderID.String())
	})

	t.Run("exports leave test sales out", func(t *testing.T) {
		table, err := csv.NewReader(strings.NewReader(f.MustRun("orders", "export"))).ReadAll()
		equal(t, "rows", fmt.Sprint(len(table), err), "4 <nil>")
		equal(t, "a row", strings.Join(table[2][:8], " "), formula.OrderID.String()+" drop  '=1+1 1 12900 EUR paid")
		equal(t, "lines of a test sale", strings.Count(f.MustRun("orders", "export", "--sale", "trial"), "\n"), 1)

		path := filepath.Join(t.TempDir(), "paid.jsonl")
		f.MustRun("orders", "export", "--status", "paid", "-o", path)
		text, _ := os.ReadFile(path)
		var o sale.Order
		equal(t, "reading the only line", json.Unmarshal(text, &o), nil)
		equal(t, "exact text", o.Shopper+o.PaymentRef, "=1+1@pi")
	})

	t.Run("the log says who changed what", func(t *testing.T) {
		f.MustRun("sale", "update", "drop", "--stock", "4", "--operator", "Zoë")
		f.MustRun("rules", "set", "drain_rate=500", "--operator", "Zoë")
		_, err := f.Run("sale", "update", "drop", "--stock", "1")
		equal(t, "a refused change", err != nil, true)
		shopDoes(t, f, ann.OrderID, "pay", api.Payment{PaymentRef: "pi"})
		var actions []string
		for _, c := range printedJSON[api.Changes](t, f, "changes").Changes {
			actions = append(actions, c.Action)
		}
		equal(t, "actions", strings.Join(actions, " "), "rules.set sale.update order.cancelled order.extended order.paid sale.create sale.create")
		shown := strings.Join(strings.Fields(f.MustRun("changes", "--limit", "3")), " ")
		for _, want := range []string{"admin (Zoë) rules.set rules drain_rate: 1000 → 500", "sale.update drop stock: 3 → 4", `status: "confirmed" → "cancelled"`} {
			mentions(t, shown, want)
		}
	})

	t.Run("an export that is cut off fails", func(t *testing.T) {
		// Far more than the sockets on the way can hold.
		f.DB().MustExec(`
			INSERT INTO orders (id, sale_id, sale_uid, shopper_id, quantity, status, accepted_at, ticket, payment_ref)
			SELECT gen_random_uuid(), 'drop', $1, n, 1, 'expired', now(), 't', repeat('x', 10000) FROM generate_series(1, 5000) AS n`, drop.UID)
		body, err := f.Admin.Open(t.Context(), http.MethodGet, "/v1/orders/export", nil)
		equal(t, "opening", err, nil)
		defer body.Close()
		equal(t, "exports ended", f.Count(`SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
			WHERE datname = current_database() AND query LIKE '%''test''%' AND pid <> pg_backend_pid() AND state = 'active'`), 1)
		_, err = io.Copy(io.Discard, body)
		equal(t, "reading", err, io.ErrUnexpectedEOF)

		// A row that cannot be read, on the second page.
		f.DB().MustExec(`UPDATE orders SET accepted_at = 'infinity' WHERE id = (SELECT id FROM orders ORDER BY id OFFSET 1100 LIMIT 1)`)
		dir := t.TempDir()
		_, err = f.Run("orders", "export", "-o", filepath.Join(dir, "orders.csv"))
		left, _ := os.ReadDir(dir)
		mentions(t, fmt.Sprint(err), "not complete")
		equal(t, "files left", len(left), 0)
	})
}

// tracesOf names the tables and keys that hold the text.
func tracesOf(t *testing.T, f *fleettest.Fleet, text string) (places []string) {
	t.Helper()
	var tables []string
	succeeds(t, f.DB().Select(&tables, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`))
	for _, table := range tables {
		if f.Count(`SELECT count(*) FROM `+table+` t WHERE strpos(t::text, $1) > 0 OR strpos(t::text, $2) > 0`, text, fmt.Sprintf("%x", text)) > 0 {
			places = append(places, table)
		}
	}
	ctx, redis := t.Context(), f.Redis()
	for _, key := range redis.Keys(ctx, f.Stores.Prefix+":*").Val() {
		if strings.Contains(fmt.Sprint(key, redis.HGetAll(ctx, key).Val(), redis.ZRange(ctx, key, 0, -1).Val(), redis.Get(ctx, key).Val()), text) {
			places = append(places, key)
		}
	}
	return places
}

func TestShowingAndErasingAShopper(t *testing.T) {
	t.Parallel()
	const name, person = "oidc|zoë/50% off", "zoë"
	f := fleettest.Start(t)
	f.DB().MustExec(`ALTER TABLE orders ADD CONSTRAINT shops_own CHECK (sale_id <> 'failing')`)
	first := f.Sale("first", `{"stock": 5, "per_ip": 5}`)
	for _, id := range []string{"failing", "queued", "unspent"} {
		f.Sale(id, `{"stock": 5, "pay_within": "1h"}`)
	}
	paid, other := confirmedOrder(f, "first", name), confirmedOrder(f, "first", "bob")
	shopDoes(t, f, paid.OrderID, "pay", api.Payment{PaymentRef: person + "@pay.example"})
	rejected := orderPastTheDoor(t, f, first, name)[0]
	f.Await(rejected.Ticket, sale.Rejected)
	shopIsRefused(t, f, rejected.OrderID, "pay", api.Payment{PaymentRef: "pi"}, sale.Conflict)
	failed := confirmedOrder(f, "failing", name)
	publishPastTheDoor(t, f, []byte(`{"shopper_id": "`+name+`", "quantity": "one"}`))
	storetest.Eventually(t, "both have failed", func() bool { return f.Status().Failed == 2 })
	f.Shopper("unspent", name).Token()
	f.Rules(`{"drain_paused": true}`)
	queued := f.Shopper("queued", name).MustBuy()

	story := ""
	for _, o := range printedJSON[api.Shopper](t, f, "shopper", "show", name).Orders {
		story += fmt.Sprintf("%s %s %s %d; ", o.Sale, o.Status, o.Reason, len(o.Ticket))
	}
	equal(t, "the story", story, "queued queued  48; failing failed  48; first rejected limit_reached 48; first paid  48; ")
	equal(t, "erasing while queued", sale.CodeOf(f.Try(http.MethodDelete, api.ShopperPath(name), "", nil)), sale.Conflict)
	f.Rules(`{"drain_paused": false}`)
	f.Await(queued.Ticket, sale.Confirmed)
	f.Must(http.MethodPost, "/v1/blocks", `{"kind": "shopper", "value": "`+name+`", "reason": "`+person+` again"}`, nil)
	f.Must(http.MethodDelete, "/v1/blocks?kind=shopper&value="+url.QueryEscape(name), "", nil)
	f.DB().MustExec(`DELETE FROM blocks WHERE removed_at IS NOT NULL`) // as the sweep does after an hour
	equal(t, "found before", len(tracesOf(t, f, person)) > 5, true)

	erasure := printedJSON[ledger.Erasure](t, f, "shopper", "erase", name)
	equal(t, "orders erased", erasure.Orders, 4)
	storetest.Eventually(t, "the outbox is empty", func() bool { return f.Count(`SELECT count(*) FROM outbox`) == 0 })
	equal(t, "traces", fmt.Sprint(tracesOf(t, f, person)), "[]")
	equal(t, "erased again", printedJSON[ledger.Erasure](t, f, "shopper", "erase", name).Orders, 0)
	equal(t, "shown", len(printedJSON[api.Shopper](t, f, "shopper", "show", name).Orders), 0)
	equal(t, "another's order", fmt.Sprint(storedOrder(f, other.OrderID)), fmt.Sprint(other))
	equal(t, "sold", f.Audit("first").Sold, 2)

	// The orders live on, and nothing that Kafka kept brings the shopper back.
	again := shopDoes(t, f, paid.OrderID, "pay", api.Payment{PaymentRef: person + "@pay.example"})
	equal(t, "the paid order", again.Buyer, sale.Buyer{Shopper: erasure.StandIn})
	publishPastTheDoor(t, f, paid.Message(), rejected.Message())
	f.DB().MustExec(`ALTER TABLE orders DROP CONSTRAINT shops_own`)
	f.MustRun("failed", "replay", "--sale", "failing")
	f.Await(failed.Ticket, sale.Confirmed)
	shopDoes(t, f, queued.OrderID, "cancel", nil)
	awaitRemaining(f, "queued", 5)
	storetest.Eventually(t, "all is drained", func() bool { return f.Status().Backlog == 0 })
	f.Audit("failing")
	equal(t, "traces in the end", fmt.Sprint(tracesOf(t, f, person)), "[]")
}

func TestTheDatabaseSaysWhoseOrdersAreLeftOutOfTheLog(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("real", `{"stock": 1}`)
	f.Sale("trial", `{"stock": 1}`)
	tickets := append(f.Fill("real", 1), f.Fill("trial", 1)...)
	awaitTickets(f, sale.Confirmed, tickets)
	// Without a new revision, admin's catalog stays behind, as it is for a moment after any change.
	f.DB().MustExec(`UPDATE sales SET terms = terms || '{"test": true}' WHERE id = 'trial'`)
	for i, want := range []int{1, 0} {
		id := tickets[i].OrderID.String()
		f.MustRun("orders", "cancel", id)
		equal(t, "entries", f.Count(`SELECT count(*) FROM changes WHERE subject = $1`, id), want)
	}
}
