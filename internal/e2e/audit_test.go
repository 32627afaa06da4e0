package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestAuditRaisesNoFalseAlarmDuringASale(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	addShopTrigger(f, `IF NEW.shopper_id LIKE '%7' THEN RAISE 'unlucky'; END IF;`)
	f.Rules(`{"drain_rate": 200}`)
	f.Sale("drop", `{"stock": 1000}`)
	for round := range 10 {
		bought := make(chan []fleettest.Reply, 1)
		go func() {
			bought <- fleettest.Crowd(80, 2, func(i int) fleettest.Reply { return f.Shopper("drop", fmt.Sprint(round, "-", i)).Buy(1, "") })
		}()
		f.Must(http.MethodPatch, api.SalePath("drop"), fmt.Sprintf(`{"stock": %d}`, 1001+round), nil)
		f.Must(http.MethodPost, "/v1/failed/"+[]string{"replay", "discard"}[round%2], `{"all": true}`, nil)
		f.Audit("drop")
		equal(t, "accepted", fleettest.Tally(<-bought)["202"], 80)
	}
	f.AwaitDrained("drop")
	mentions(t, f.MustRun("audit", "drop"), "agree")
}

// planted is a sale with three confirmed orders, and the means to spoil the first.
type planted struct {
	*fleettest.Fleet
	api.Sale
	first sale.Ticket
}

func (p planted) redis(command, key string, args ...any) {
	key = fmt.Sprintf("%s:{%s:%d}:%s", p.Stores.Prefix, p.ID, p.UID, key)
	if err := p.Redis().Do(p.T.Context(), append([]any{command, key}, args...)...).Err(); err != nil {
		p.T.Error(err)
	}
}

// rewrite replaces the version and the status in the first order's record.
func (p planted) rewrite(head string) {
	record := p.Redis().HGet(p.T.Context(), fmt.Sprintf("%s:{%s:%d}:orders", p.Stores.Prefix, p.ID, p.UID), p.first.Ticket).Val()
	p.redis("HSET", "orders", p.first.Ticket, strings.Replace(record, "2\tconfirmed", head, 1))
}

func TestAuditNamesEachDifferenceAndRepairMendsIt(t *testing.T) {
	t.Parallel()
	differences := []struct {
		name, named string
		plant       func(planted)
		left        int
	}{
		{"held-count", `counts 5 for "held:" in state`, func(p planted) { p.redis("HSET", "state", "held:", 5) }, 2},
		{"allowance", `counts 1 for "latecomer-0"`, func(p planted) { p.redis("HSET", "shoppers", "latecomer-0", "1\t") }, 2},
		{"stock", "Postgres has a stock of 5, Redis of 4", func(p planted) { p.redis("HSET", "state", "stock:", 4) }, 2},
		{"record-gone", "Redis is not ready", func(p planted) { p.redis("HDEL", "orders", p.first.Ticket) }, 2},
		{"record-behind", "is confirmed in Postgres, which Redis", func(p planted) { p.rewrite("1\tqueued") }, 2},
		{"record-ahead", "is cancelled in Redis, which Postgres", func(p planted) { p.rewrite("9\tcancelled") }, 2},
		{"sold-count", "Postgres counts 5 units sold", func(p planted) {
			p.DB().MustExec(`UPDATE stock SET sold = 5 WHERE sale_uid = $1`, p.UID)
		}, 2},
		{"row-cancelled", "is confirmed in Redis, which Postgres", func(p planted) {
			p.DB().MustExec(`UPDATE orders SET status = 'cancelled' WHERE id = $1`, p.first.OrderID)
		}, 3},
		{"row-deleted", "is confirmed in Redis, which Postgres", func(p planted) {
			p.DB().MustExec(`DELETE FROM orders WHERE id = $1`, p.first.OrderID)
		}, 3},
	}
	f, consumer := wholeFleet(t, storetest.New(t))
	sales := make([]planted, len(differences))
	for i, d := range differences {
		sales[i] = planted{f, f.Sale(d.name, `{"stock": 5}`), f.Fill(d.name, 3)[0]}
		f.AwaitDrained(d.name)
	}
	awaitNoBacklog(f)
	// A consumer would mend some of these before the audit saw them.
	succeeds(t, consumer.Stop())
	for i, d := range differences {
		d.plant(sales[i])
		out, err := f.Run("audit", d.name)
		mentions(t, fmt.Sprint(out, err), d.named, "sluice repair "+d.name)
		mentions(t, f.MustRun("repair", d.name), "agree")
	}
	succeeds(t, consumer.Restart(t.Context()))
	for _, d := range differences {
		sellsExactly(t, f, d.name, d.left)
	}
}
