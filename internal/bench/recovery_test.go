//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/storetest"
)

// recoveryOrders is the size of a sale that has to recover. -short only shows that the benchmarks work.
func recoveryOrders() int {
	if testing.Short() {
		return 4_000
	}
	return 100_000
}

func secondsUntil(b *testing.B, what string, start func(), done func() bool) float64 {
	b.Helper()
	began := time.Now()
	start()
	storetest.Eventually(b, what, done)
	return time.Since(began).Seconds()
}

func soldInPostgres(f *fleettest.Fleet) int { return f.Count(`SELECT sum(sold) FROM stock`) }

// The time runs until the consumer that is left has written an order of every partition.
func BenchmarkResumeAfterLosingAConsumer(b *testing.B) {
	f := fleettest.Start(b)
	f.Sale("drop", ample)
	f.Rules(`{"drain_rate": 0}`)
	d, accepted := openDirect(b, f), 0
	resume := func(end func(*fleettest.Service) error) float64 {
		doomed := f.Start("consumer")
		storetest.Eventually(b, "both consumers have partitions", func() bool {
			consumers := f.Status().Consumers
			return len(consumers) == 2 && len(consumers[0].Partitions) > 0 && len(consumers[1].Partitions) > 0
		})
		return secondsUntil(b, "the drain has resumed", func() {
			if err := end(doomed); err != nil {
				b.Fatal(err)
			}
			accepted += len(d.enqueue("drop", 100*f.Status().Partitions))
		}, func() bool { return soldInPostgres(f) == accepted })
	}
	atMost(b, "s-after-stop", resume((*fleettest.Service).Stop), 3)
	atMost(b, "s-after-kill", resume((*fleettest.Service).Kill), 10)
}

func BenchmarkReopenAfterLosingRedis(b *testing.B) {
	f := fleettest.Start(b)
	f.Rules(`{"drain_rate": 0}`)
	drainBacklog(b, f, openDirect(b, f), "drop", recoveryOrders())
	late := f.Shopper("drop", "late")
	atMost(b, "s-to-reopen", secondsUntil(b, "the sale has reopened", f.EmptyRedis, func() bool { return late.AskToken().HTTP == http.StatusCreated }), 10)
}

// Each round drains a clean sale, then one in which one order in a thousand fails, and replays a third whole.
// A trigger runs for every order of each, so that the rates compare.
func BenchmarkFailedOrders(b *testing.B) {
	f := fleettest.New(b, storetest.New(b))
	admin := f.StartAll("admin", "ingest", "notifier", "consumer")[0]
	f.DB().MustExec(`
		CREATE FUNCTION shop_check() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF hashtext(NEW.shopper_id) % 1000 = 0 AND NEW.sale_id LIKE 'spoiled%' THEN RAISE 'the shop says no'; END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER shop_check BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION shop_check()`)
	d, n := openDirect(b, f), recoveryOrders()
	failed := func() int { return f.Count(`SELECT count(*) FROM unfilled WHERE status = 'failed' AND reason = ''`) }
	fill := func(saleID string) {
		f.Rules(`{"drain_paused": true, "drain_rate": 0}`)
		f.Sale(saleID, ample)
		d.enqueue(saleID, n)
	}
	unpause := func() { f.Rules(`{"drain_paused": false}`) }
	seconds := func(saleID string, start func(), others func() int) float64 {
		defer f.AwaitDrained(saleID)
		before := soldInPostgres(f)
		return secondsUntil(b, "the backlog has drained", start, func() bool { return soldInPostgres(f)+others() == before+n })
	}
	none := func() int { return 0 }

	var spoiled, replayed []float64
	for round := range rounds {
		id := fmt.Sprint("clean-", round)
		fill(id)
		clean := seconds(id, unpause, none)

		id = fmt.Sprint("spoiled-", round)
		fill(id)
		spoiled = append(spoiled, clean/seconds(id, unpause, failed))
		f.MustRun("failed", "discard", "--all")

		// Intents fail wholesale for a sale that Postgres does not know, which is the quick way to get so many.
		id = fmt.Sprint("replayed-", round)
		fill(id)
		f.DB().MustExec(`UPDATE sales SET id = 'hidden' WHERE id = $1`, id)
		unpause()
		storetest.Eventually(b, "every order has failed", func() bool { return failed() == n })
		f.DB().MustExec(`UPDATE sales SET id = $1 WHERE id = 'hidden'`, id)
		f.AwaitDrained(id)
		replayed = append(replayed, clean/seconds(id, func() { f.MustRun("failed", "replay", "--all") }, none))
	}
	b.ReportMetric(0, "ns/op")
	atLeast(b, "spoiled-of-clean", median(spoiled), 0.5)
	atLeast(b, "replay-of-clean", median(replayed), 0.5)
	atMost(b, "admin-MiB", memoryMiB(b, admin, "VmHWM"), 80)
}
