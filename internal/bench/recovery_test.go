//go:build bench

package bench

import (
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

// One sale goes through an uncapped drain and then loses Redis. In a second, one order in a thousand fails. A third is replayed whole.
// A trigger runs for every order of each, so that the rates compare.
func BenchmarkRecovery(b *testing.B) {
	f := fleettest.New(b, storetest.New(b))
	services := f.StartAll("admin", "ingest", "notifier", "consumer")
	d, n := openDirect(b, f), recoveryOrders()
	refuseWhen := func(condition string) {
		f.DB().MustExec(`
			CREATE OR REPLACE FUNCTION shop_check() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN IF ` + condition + ` THEN RAISE 'the shop says no'; END IF; RETURN NEW; END $$;
			CREATE OR REPLACE TRIGGER shop_check BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION shop_check()`)
	}
	failed := func() int { return f.Count(`SELECT count(*) FROM unfilled WHERE status = 'failed'`) }
	fill := func(saleID string) {
		f.Rules(`{"drain_paused": true, "drain_rate": 0}`)
		f.Sale(saleID, ample)
		d.enqueue(saleID, n)
	}
	unpause := func() { f.Rules(`{"drain_paused": false}`) }
	rate := func(saleID string, start func(), done func() bool) float64 {
		defer f.AwaitDrained(saleID)
		return float64(n) / secondsUntil(b, "the backlog has drained", start, done)
	}

	refuseWhen("hashtext(NEW.shopper_id) IS NULL")
	fill("clean")
	clean := rate("clean", unpause, func() bool { return soldInPostgres(f) == n })
	b.ReportMetric(clean, "clean/s")

	late := f.Shopper("clean", "late")
	atMost(b, "s-to-reopen", secondsUntil(b, "the sale has reopened", f.EmptyRedis, func() bool { return late.AskToken().HTTP == http.StatusCreated }), 10)

	refuseWhen("hashtext(NEW.shopper_id) % 1000 = 0")
	fill("spoiled")
	atLeast(b, "spoiled-of-clean", rate("spoiled", unpause, func() bool { return soldInPostgres(f)+failed() == 2*n })/clean, 0.5)
	f.MustRun("failed", "discard", "--all")

	// Intents fail wholesale for a sale that Postgres does not know, which is the quick way to get so many.
	refuseWhen("hashtext(NEW.shopper_id) IS NULL")
	fill("replayed")
	f.DB().MustExec(`UPDATE sales SET id = 'hidden' WHERE id = 'replayed'`)
	unpause()
	storetest.Eventually(b, "every order has failed", func() bool { return failed() == n })
	f.DB().MustExec(`UPDATE sales SET id = 'replayed' WHERE id = 'hidden'`)
	f.AwaitDrained("replayed")
	before := soldInPostgres(f)
	replay := func() { f.MustRun("failed", "replay", "--all") }
	atLeast(b, "replay-of-clean", rate("replayed", replay, func() bool { return soldInPostgres(f) == before+n })/clean, 0.5)
	atMost(b, "admin-MiB", memoryMiB(b, services[0], "VmHWM"), 80)
	b.ReportMetric(0, "ns/op")
}
