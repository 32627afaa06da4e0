//go:build bench

package bench

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/storetest"
)

var consoleOrders = flag.Int("console-orders", 1_000_000, "orders in BenchmarkConsole, with a tenth as many failed ones and a thousandth as many sales")

// What an open overview asks for, and how often.
var overviewReads = map[string]time.Duration{
	"/v1/status":                       time.Second,
	"/v1/history?seconds=60":           time.Second,
	"/v1/sales?sort=activity&limit=20": 2 * time.Second,
	"/v1/sales/huge":                   2 * time.Second,
	"/v1/sales/huge/funnel":            2 * time.Second,
}

func BenchmarkConsole(b *testing.B) {
	f := fleettest.New(b, storetest.New(b))
	fillHistory(f, *consoleOrders)
	f.StartAll("admin", "ingest", "consumer", "notifier")
	storetest.Eventually(b, "every sale is open", func() bool { return len(f.Status().Repair.Rebuilding) == 0 })

	get := func(path string) float64 { return millis(func() { f.Must(http.MethodGet, path, "", nil) }) }
	atMost(b, "ms-first-funnel", get("/v1/sales/huge/funnel"), 1500)
	for name, path := range map[string]string{
		"status": "/v1/status", "funnel": "/v1/sales/huge/funnel", "sales": "/v1/sales?sort=activity&limit=100",
		"failed": "/v1/failed/summary", "orders": "/v1/orders?sale=huge", "shopper": "/v1/shoppers/shopper-0000500",
	} {
		atMost(b, "ms-"+name, median([]float64{get(path), get(path), get(path)}), 300)
	}

	f.Rules(`{"drain_rate": 0}`)
	d := openDirect(b, f)
	var ratios, watchedRates []float64
	for i := range 3 {
		alone := drainBacklog(b, f, d, fmt.Sprint("alone-", i), *consoleOrders/40)
		closeConsole := openOverview(b, f)
		watched := drainBacklog(b, f, d, fmt.Sprint("watched-", i), *consoleOrders/40)
		closeConsole()
		ratios, watchedRates = append(ratios, watched/alone), append(watchedRates, watched)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(watchedRates), "orders/s-watched")
	atLeast(b, "of-drain-unwatched", median(ratios), 0.85)
}

// openOverview makes the console's requests until it is closed. No browser runs, since an operator's has its own machine.
func openOverview(b *testing.B, f *fleettest.Fleet) (closeIt func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var readers sync.WaitGroup
	for path, every := range overviewReads {
		readers.Go(func() {
			for ; ctx.Err() == nil; _ = retry.Sleep(ctx, every) {
				if err := f.Try(http.MethodGet, path, "", nil); err != nil {
					b.Error(err)
				}
			}
		})
	}
	return func() {
		cancel()
		readers.Wait()
	}
}

// fillHistory puts all orders in one sale, which is the worst case for its funnel.
// That sale is archived, so that repair does not copy it to Redis during the measurement.
func fillHistory(f *fleettest.Fleet, orders int) {
	f.DB().MustExec(fmt.Sprintf(`
		UPDATE control SET revision = revision + 1;
		INSERT INTO sales (uid, id, terms, salt, archived, swept, revision)
		SELECT i, CASE i WHEN 1 THEN 'huge' ELSE 'sale-' || i END,
			jsonb_build_object('title', 'Sale ' || i, 'stock', 2 * %[1]d, 'starts_at', now()), 'salt', i = 1, i = 1, revision
		FROM generate_series(1, %[1]d / 1000) AS i, control;
		INSERT INTO stock (sale_uid, variant, units) SELECT uid, '', 2 * %[1]d FROM sales;

		ALTER TABLE orders DISABLE TRIGGER count_inserts;
		INSERT INTO orders (id, sale_id, sale_uid, shopper_id, quantity, status, accepted_at, ticket)
		SELECT lpad(to_hex(i), 32, '0')::uuid, 'huge', 1, 'shopper-' || lpad(i::text, 7, '0'), 1,
			CASE i %% 5 WHEN 0 THEN 'confirmed' ELSE 'paid' END, now(), repeat('x', 48)
		FROM generate_series(1, %[1]d) AS i;
		ALTER TABLE orders ENABLE TRIGGER count_inserts;

		INSERT INTO unfilled (id, sale_id, sale_uid, shopper_id, variant, quantity, unit_price, currency, status, reason, version,
			changed_at, accepted_at, ticket, device_hash, address_hash, error, attempts, raw)
		SELECT lpad(to_hex(%[1]d + i), 32, '0')::uuid, 'huge', 1, 'unlucky-' || i, '', 1, 0, '', 'failed', '', 2,
			now(), now(), repeat('x', 48), '', '', 'fraud check ' || i %% 7, 1, repeat('x', 300)::bytea
		FROM generate_series(1, %[1]d / 10) AS i`, orders))
	f.DB().MustExec(`VACUUM ANALYZE`)
}
