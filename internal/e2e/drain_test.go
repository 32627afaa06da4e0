package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestKafkaDrainNeverOutrunsTheRate(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.StartAll("admin", "ingest", "notifier")
	var consumers []*fleettest.Service
	scale := func(n int) {
		for len(consumers) < n {
			consumers = append(consumers, f.Start("consumer"))
		}
		for ; len(consumers) > n; consumers = consumers[1:] {
			if err := consumers[0].Stop(); err != nil {
				t.Fatalf("a consumer did not stop cleanly: %v", err)
			}
		}
		storetest.Eventually(t, fmt.Sprint(n, " consumers share the partitions"), func() bool {
			members, partitions := f.Status().Consumers, 0
			for _, c := range members {
				partitions += len(c.Partitions)
			}
			return len(members) == n && partitions == 12
		})
	}

	for i, c := range []struct {
		rate, orders int
		// The first number of consumers starts the drain, and the others follow during it.
		consumers []int
	}{
		{50, 120, []int{1}},
		{400, 900, []int{3}},
		{1100, 2400, []int{8}},
		{200, 1400, []int{8, 2, 5, 1}},
	} {
		id := fmt.Sprint("drop-", i)
		f.Rules(fmt.Sprintf(`{"drain_paused": true, "drain_rate": %d}`, c.rate))
		scale(c.consumers[0])
		f.Sale(id, `{"stock": 10000}`)
		f.Fill(id, c.orders)
		equal(t, "rows while paused", f.Count(`SELECT count(*) FROM orders WHERE sale_id = $1`, id), 0)
		f.Rules(`{"drain_paused": false}`)
		for _, n := range c.consumers[1:] {
			scale(n)
		}
		equal(t, "sold", f.AwaitDrained(id).Sold, c.orders)
		if most := f.BusiestSecond(id); most*10 > c.rate*11 {
			t.Errorf("%v consumers wrote %d rows in one second at a rate of %d", c.consumers, most, c.rate)
		}
	}
	equal(t, "rows that are no order", f.Count(`SELECT count(*) FROM unfilled`), 0)
}

func TestKafkaStoppingLosesNothingAndRulesHold(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	services := f.StartAll("ingest", "notifier", "consumer", "admin")
	f.Sale("drop", `{"stock": 1000}`)
	f.MustRun("rules", "set", "drain_rate=300", "message=42")
	stream := f.Stream(nil, f.Fill("drop", 1)[0].Ticket)
	bought := make(chan []fleettest.Reply)
	go func() {
		bought <- fleettest.Crowd(1000, 8, func(i int) fleettest.Reply { return f.Shopper("drop", fmt.Sprint("s", i)).Buy(1, "") })
	}()
	for _, s := range services {
		if err := s.Stop(); err != nil {
			t.Fatalf("no clean stop: %v\n%s", err, s.Output())
		}
		succeeds(t, s.Restart(t.Context()))
	}
	for event := range stream { // the notifier's stop ends it
		equal(t, "the streamed ticket's sale", event.Sale, "drop")
	}
	equal(t, "answers", fleettest.Tally(<-bought)["202"], 999)
	equal(t, "sold", f.AwaitDrained("drop").Sold, 1000)
	f.Audit("drop")

	var rules sale.Rules
	f.Must(http.MethodGet, "/v1/rules", "", &rules)
	equal(t, "rules", fmt.Sprint(rules.DrainRate, " ", rules.Message), "300 42")
	equal(t, "the busiest second is within the cap", f.BusiestSecond("drop") <= 330, true)
	for _, s := range services {
		equal(t, "health", s.Get("/healthz").HTTP, http.StatusOK)
		equal(t, "readiness", s.Get("/readyz").HTTP, http.StatusOK)
	}
}

func TestKafkaConsumerThatStartsBeforeItsTopicDrains(t *testing.T) {
	t.Parallel()
	f := fleettest.Unmigrated(t, storetest.New(t))
	f.MustRun("migrate", "--prefix", f.Stores.Prefix+"-other")
	early := f.Launch("consumer", "sluice migrate")
	equal(t, "readiness", early.Get("/readyz").HTTP, http.StatusServiceUnavailable)
	f.MustRun("migrate", "--partitions", "3")
	mentions(t, f.MustRun("migrate"), "applied: 0")
	f.StartAll("admin", "ingest", "notifier")
	f.Sale("drop", `{"stock": 100}`)
	f.Await(f.Fill("drop", 1)[0].Ticket, sale.Confirmed)
	equal(t, "partitions", f.Status().Partitions, 3)

	f.MustRun("migrate", "--partitions", "5")
	storetest.Eventually(t, "the consumer has the new partitions", func() bool {
		consumers := f.Status().Consumers
		return len(consumers) == 1 && len(consumers[0].Partitions) == 5
	})
	f.Fill("drop", 99)
	equal(t, "sold", f.AwaitDrained("drop").Sold, 100)
}
