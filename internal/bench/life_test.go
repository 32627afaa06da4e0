//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

const (
	payCalls     = 30_000
	lapseAtOnce  = 10_000
	massExpiry   = 50_000
	storedOrders = 1_000_000
)

// unpaid confirms n orders with an hour to pay, in a new sale of this stock, and returns their tickets.
func unpaid(f *fleettest.Fleet, d *direct, id string, stock, n int) []string {
	f.Rules(`{"drain_rate": 0}`)
	f.Sale(id, fmt.Sprintf(`{"stock": %d, "pay_within": "1h"}`, stock))
	tickets := d.enqueue(id, n)
	f.AwaitDrained(id)
	return tickets
}

// lapse gives all unpaid orders one deadline, which passes as the statement ends, and returns that moment.
func lapse(f *fleettest.Fleet) time.Time {
	f.DB().MustExec(`UPDATE orders SET pay_by = now() WHERE status = 'confirmed'`)
	return time.Now()
}

func BenchmarkPayCalls(b *testing.B) {
	f := fleettest.Start(b)
	var calls []request
	for _, ticket := range unpaid(f, openDirect(b, f), "drop", payCalls, payCalls) {
		calls = append(calls, request{http.MethodPost, api.OrderPath(seal.ReadTicket(ticket).OrderID.String()) + "/pay", fleettest.ShopToken, `{"payment_ref":"pi_1"}`})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(load(b, f.Admin.URL, 64, calls), "calls/s")
	atLeast(b, "share-paid", float64(f.Count(`SELECT count(*) FROM orders WHERE status = 'paid'`))/payCalls, 0.99)
}

// The clock runs from the deadline until shoppers are offered the last of the units.
func BenchmarkExpiry(b *testing.B) {
	f := fleettest.Start(b)
	unpaid(f, openDirect(b, f), "drop", lapseAtOnce, lapseAtOnce)
	onlooker, deadline := f.Shopper("drop", "ann"), lapse(f)
	storetest.Eventually(b, "all units are back", func() bool { return onlooker.Do(http.MethodGet, "", "").Remaining == lapseAtOnce })
	b.ReportMetric(0, "ns/op")
	atMost(b, "s-until-back", time.Since(deadline).Seconds(), 2)
}

// Both work on one sale, so they take turns at its lock.
func BenchmarkDrainDuringMassExpiry(b *testing.B) {
	const rate, backlog = 2000, 30_000
	f := fleettest.Start(b)
	d := openDirect(b, f)
	unpaid(f, d, "drop", massExpiry+backlog, massExpiry)
	f.Rules(fmt.Sprintf(`{"drain_rate": %d, "drain_paused": true, "expiry_paused": true}`, rate))
	d.enqueue("drop", backlog)
	f.DB().MustExec(`UPDATE orders SET pay_by = now() - interval '1 hour'`)
	f.Rules(`{"drain_paused": false}`)
	storetest.Eventually(b, "the drain runs", func() bool { return f.Count(`SELECT sold FROM stock`) > massExpiry })
	f.Rules(`{"expiry_paused": false}`)
	storetest.Eventually(b, "all have expired", func() bool {
		return f.Count(`SELECT count(*) FROM (SELECT FROM orders WHERE status = 'confirmed' AND pay_by < now() ORDER BY pay_by LIMIT 1) AS due`) == 0
	})
	var during struct{ Seconds, Drained float64 }
	if err := f.DB().Get(&during, `
		WITH span AS (SELECT min(changed_at) AS first, max(changed_at) AS last FROM orders WHERE status = 'expired')
		SELECT extract(epoch FROM last - first) AS seconds, (SELECT count(*) FROM orders WHERE created_at BETWEEN first AND last) AS drained FROM span`); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(massExpiry/during.Seconds, "expired/s")
	atLeast(b, "of-drain-rate", during.Drained/during.Seconds/rate, 0.8)
}

// Only admin runs, as the rows are made in Postgres and Redis never hears of them. The table has no statistics, as just after a sale.
func BenchmarkExportAndLookUp(b *testing.B) {
	f := fleettest.New(b, storetest.New(b))
	admin := f.Start("admin")
	s := f.Sale("drop", fmt.Sprintf(`{"stock": %d, "per_shopper": 0}`, storedOrders))
	f.DB().MustExec(`
		INSERT INTO orders (id, sale_id, sale_uid, shopper_id, quantity, unit_price, currency, accepted_at, ticket)
		SELECT lpad(to_hex(n), 32, '0')::uuid, 'drop', $1, 'shopper-' || n, 1, 12900, 'EUR', now(), lpad(n::text, 48, 'A')
		FROM generate_series(1, $2::integer) AS n`, s.UID, storedOrders)
	b.ReportMetric(0, "ns/op")

	before, start := memoryMiB(b, admin, "VmHWM"), time.Now()
	body, rows := must(f.Admin.Open(b.Context(), http.MethodGet, "/v1/orders/export?sale=drop", nil)), -1
	defer body.Close()
	for lines := bufio.NewScanner(body); lines.Scan(); {
		rows++
	}
	if rows != storedOrders {
		b.Fatalf("%d of %d orders were exported", rows, storedOrders)
	}
	b.ReportMetric(storedOrders/time.Since(start).Seconds(), "exported/s")
	atMost(b, "MiB-growth", memoryMiB(b, admin, "VmHWM")-before, 32)

	for _, call := range []struct {
		name, method, path string
		mostMillis         float64
	}{
		{"list", http.MethodGet, "/v1/orders?sale=drop", 2000},
		{"list-none", http.MethodGet, "/v1/orders?status=paid", 2000},
		{"list-shopper", http.MethodGet, "/v1/orders?shopper=shopper-777", 100},
		{"show", http.MethodGet, "/v1/shoppers/shopper-777", 100},
		{"erase", http.MethodDelete, "/v1/shoppers/shopper-777", 200},
	} {
		start := time.Now()
		f.Must(call.method, call.path, "", nil)
		atMost(b, "ms-"+call.name, time.Since(start).Seconds()*1000, call.mostMillis)
	}
}
