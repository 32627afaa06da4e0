//go:build bench

package bench

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/storetest"
)

// drainBacklog queues n orders behind a pause, lets them go, and returns the rate at which Postgres stamped them.
func drainBacklog(b *testing.B, f *fleettest.Fleet, d *direct, id string, n int) float64 {
	f.Rules(`{"drain_paused": true}`)
	f.Sale(id, ample)
	d.enqueue(id, n)
	f.Rules(`{"drain_paused": false}`)
	if sold := f.AwaitDrained(id).Sold; sold != n {
		b.Fatalf("%d of %d orders were stored", sold, n)
	}
	// A batch is stamped when its write starts, so the last one's rows lie beyond the last stamp.
	var rate float64
	if err := f.DB().Get(&rate, `
		SELECT (sum(n) - (array_agg(n ORDER BY created_at DESC))[1]) / extract(epoch FROM max(created_at) - min(created_at))
		FROM (SELECT created_at, count(*) AS n FROM orders WHERE sale_id = $1 GROUP BY created_at) AS batches`, id); err != nil {
		b.Fatal(err)
	}
	return rate
}

// The notifier applies every event to Redis meanwhile, on the same cores.
func BenchmarkUncappedDrain(b *testing.B) {
	f := fleettest.Start(b)
	f.Rules(`{"drain_rate": 0}`)
	d := openDirect(b, f)
	var drains, singles, batches, overSingles, overBatches []float64
	for i := range rounds {
		singles = append(singles, transactionAnOrder(b, f))
		batches = append(batches, bareBatches(f, d, fmt.Sprint("bare-", i)))
		drains = append(drains, drainBacklog(b, f, d, fmt.Sprint("drop-", i), perRound))
		overSingles, overBatches = append(overSingles, drains[i]/singles[i]), append(overBatches, drains[i]/batches[i])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(drains), "orders/s")
	b.ReportMetric(median(singles), "pgbench/s")
	b.ReportMetric(median(batches), "bare-batches/s")
	atLeast(b, "x-pgbench", median(overSingles), 12)
	atLeast(b, "of-bare-batches", median(overBatches), 0.5)
}

// transactionAnOrder is the usual way without a queue: eight clients, each taking a unit off one stock row and inserting an order.
func transactionAnOrder(b *testing.B, f *fleettest.Fleet) float64 {
	f.DB().MustExec(`
		CREATE TABLE IF NOT EXISTS plain_orders (LIKE orders INCLUDING ALL);
		CREATE TABLE IF NOT EXISTS plain_stock AS SELECT 1000000000 AS units`)
	script := filepath.Join(b.TempDir(), "order.sql")
	if err := os.WriteFile(script, []byte(`BEGIN;
		UPDATE plain_stock SET units = units - 1 WHERE units > 0;
		INSERT INTO plain_orders (id, sale_id, sale_uid, shopper_id, quantity, accepted_at, ticket)
		VALUES (gen_random_uuid(), 'drop', 1, random(), 1, now(), repeat('x', 48));
		COMMIT;`), 0o600); err != nil {
		b.Fatal(err)
	}
	out, err := exec.CommandContext(b.Context(), "pgbench", "-n", "-c8", "-T1", "-Mprepared", "-f", script, f.Stores.DatabaseURL).CombinedOutput()
	tps := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(out)
	if err != nil || tps == nil {
		b.Fatalf("pgbench: %v\n%s", err, out)
	}
	return must(strconv.ParseFloat(string(tps[1]), 64))
}

// bareBatches inserts ready-made arrays into orders, a statement a batch, with no Kafka, lookup, outbox or Redis.
// The table's triggers run, as they do for every writer. The sale is archived, so that repair leaves it alone.
func bareBatches(f *fleettest.Fleet, d *direct, id string) float64 {
	s := f.Sale(id, ample)
	f.DB().MustExec(`WITH c AS (UPDATE control SET revision = revision + 1 RETURNING revision)
		UPDATE sales SET archived = true, revision = c.revision FROM c WHERE uid = $1`, s.UID)
	var batches [][]any
	for range perRound / ledger.MaxBatch {
		var ids, shoppers, tickets pq.StringArray
		for range ledger.MaxBatch {
			ids, shoppers, tickets = append(ids, must(uuid.NewV7()).String()), append(shoppers, d.shopper()), append(tickets, d.keys.NewTicket(s.UID))
		}
		batches = append(batches, []any{id, s.UID, must(ids.Value()), must(shoppers.Value()), must(tickets.Value())})
	}
	start := time.Now()
	for _, batch := range batches {
		f.DB().MustExec(`
			INSERT INTO orders (id, sale_id, sale_uid, shopper_id, ticket, quantity, unit_price, currency, accepted_at)
			SELECT id, $1, $2, shopper, ticket, 1, 12900, 'EUR', now() FROM unnest($3::uuid[], $4::text[], $5::text[]) AS o (id, shopper, ticket)`, batch...)
	}
	return perRound / time.Since(start).Seconds()
}

func BenchmarkPacedDrain(b *testing.B) {
	f := fleettest.Start(b)
	f.StartAll("consumer", "consumer")
	storetest.Eventually(b, "three consumers have partitions", func() bool {
		consumers := f.Status().Consumers
		return len(consumers) == 3 && len(consumers[0].Partitions) == 4
	})
	d := openDirect(b, f)
	for _, rate := range []int{50, 1000, 5000} {
		f.Rules(fmt.Sprintf(`{"drain_rate": %d}`, rate))
		id := fmt.Sprint("drop-", rate)
		atMost(b, fmt.Sprintf("%%-off-%d/s", rate), 100*math.Abs(drainBacklog(b, f, d, id, 4*rate)/float64(rate)-1), 3)
		atMost(b, fmt.Sprintf("%%-peak-of-%d/s", rate), 100*float64(f.BusiestSecond(id))/float64(rate), 110)
	}

	// From one order a second to 5,000, and then to a pause.
	f.Rules(`{"drain_rate": 1}`)
	f.Sale("changes", ample)
	d.enqueue("changes", 50_000)
	written := func() int { return f.Count(`SELECT count(*) FROM orders WHERE sale_id = 'changes'`) }
	start, before := time.Now(), written()
	f.Rules(`{"drain_rate": 5000}`)
	storetest.Eventually(b, "the new rate shows", func() bool { return written() > before+100 })
	atMost(b, "s-to-new-rate", time.Since(start).Seconds(), 1)
	start = time.Now()
	f.Rules(`{"drain_paused": true}`)
	time.Sleep(2 * time.Second) // the measure is what does not happen in this time
	var last time.Time
	if err := f.DB().Get(&last, `SELECT max(created_at) FROM orders`); err != nil {
		b.Fatal(err)
	}
	atMost(b, "s-to-pause", max(0, last.Sub(start).Seconds()), 1)
	b.ReportMetric(0, "ns/op")
}
