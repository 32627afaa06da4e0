package e2e

import (
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestTwoInstallationsShareKafkaAndRedis(t *testing.T) {
	t.Parallel()
	first, stores := fleettest.Start(t), storetest.New(t)
	stores.Prefix = first.Stores.Prefix + "-2" // one starts with the other
	second := fleettest.New(t, stores)
	second.StartAll("admin", "ingest", "consumer", "notifier")
	equal(t, "their Redis and Kafka", stores.RedisURL+stores.KafkaBrokers[0], first.Stores.RedisURL+first.Stores.KafkaBrokers[0])

	first.Sale("drop", `{"stock": 1}`)
	second.Sale("drop", `{"stock": 2}`)
	first.Rules(`{"drain_paused": true}`)
	first.AwaitRules()
	waiting := first.Shopper("drop", "ann").MustBuy()
	for _, name := range []string{"ann", "bob"} {
		second.Await(second.Shopper("drop", name).MustBuy().Ticket, sale.Confirmed)
	}
	equal(t, "the other's ticket", second.Poll(waiting.Ticket).HTTP, http.StatusNotFound)
	equal(t, "the paused order", first.Poll(waiting.Ticket).Status, sale.Queued)

	first.Rules(`{"drain_paused": false}`)
	first.Await(waiting.Ticket, sale.Confirmed)
	for f, sold := range map[*fleettest.Fleet]int{first: 1, second: 2} {
		awaitNoBacklog(f)
		equal(t, "sold", f.Audit("drop").Sold, sold)
		equal(t, "intents that it could not place", f.Count(`SELECT count(*) FROM unfilled`), 0)
	}
}
