package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestKafkaAndPostgresRebuildAnEmptiedRedis(t *testing.T) {
	t.Parallel()
	f, consumer := wholeFleet(t, storetest.New(t))
	addShopTrigger(f, refuseSuspects)
	f.Sale("drop", `{"stock": 12}`)
	confirmed, failed := buyAs(f, "drop", "early", 4), buyAs(f, "drop", "suspect", 1)
	awaitTickets(f, sale.Confirmed, confirmed)
	awaitTickets(f, sale.Failed, failed)
	f.Rules(`{"drain_paused": true}`)
	succeeds(t, consumer.Stop())
	ann, bob := f.Shopper("drop", "ann"), f.Shopper("drop", "bob")
	spent, unspent := ann.Token(), bob.Token()
	queued := fleettest.Insist(func() fleettest.Reply { return ann.Order(spent, 1, "") }).Ticket
	awaitRemaining(f, "drop", 6)

	f.EmptyRedis()
	awaitCode(t, sale.Unavailable, f.Shopper("drop", "cat").AskToken)
	refused(t, ann.Order(spent, 1, ""), http.StatusServiceUnavailable, sale.OutcomeUnknown)
	refused(t, f.Poll(queued.Ticket), http.StatusServiceUnavailable, sale.Unavailable)
	awaitTickets(f, sale.Confirmed, confirmed)
	storetest.Eventually(t, "the sale shows as paused", func() bool { return ann.Do(http.MethodGet, "", "").State == sale.StatePaused })
	equal(t, "units shown meanwhile", ann.Do(http.MethodGet, "", "").Remaining, 6)

	succeeds(t, consumer.Restart(t.Context()))
	awaitRemaining(f, "drop", 6)
	equal(t, "the waiting order", ann.Order(spent, 1, "").Status, sale.Queued)
	for _, buyer := range []string{"ann", "early-0", "suspect-0"} {
		refused(t, f.Shopper("drop", buyer).Buy(1, ""), http.StatusConflict, sale.LimitReached)
	}
	equal(t, "a token from before", bob.Order(unspent, 1, "").HTTP, http.StatusAccepted)
	f.MustRun("failed", "discard", "--all")
	awaitTickets(f, sale.Rejected, failed)
	sellsExactly(t, f, "drop", 6)
}

func TestSentinelPromotesAReplicaThatMissedWrites(t *testing.T) {
	t.Parallel()
	stores, redis := storetest.New(t), storetest.Sentinel(t)
	stores.RedisURL = redis.URL
	f, consumer := wholeFleet(t, stores)
	addShopTrigger(f, refuseSuspects)
	f.Sale("drop", `{"stock": 12}`)
	released := buyAs(f, "drop", "suspect", 3)
	awaitTickets(f, sale.Failed, released)

	redis.StopFollowing()
	f.MustRun("failed", "discard", "--all")
	awaitTickets(f, sale.Rejected, released)
	awaitTickets(f, sale.Confirmed, f.Fill("drop", 5))
	f.Rules(`{"drain_paused": true}`)
	queued := f.Fill("drop", 2)
	redis.Failover()

	storetest.Eventually(t, "the sale is rebuilt", func() bool { return consumer.Metric(`sluice_repairs_total{action="rebuilt"}`) > 0 })
	awaitTickets(f, sale.Rejected, released)
	awaitTickets(f, sale.Queued, queued)
	storetest.Eventually(t, "admin reaches the new primary", func() bool { return f.Status().Breakers["redis"] == "closed" })
	sellsExactly(t, f, "drop", 5)
}

func TestSalesSpreadOverARedisCluster(t *testing.T) {
	t.Parallel()
	stores, cluster := storetest.New(t), storetest.Cluster(t)
	stores.RedisURL = cluster.URL
	f, _ := wholeFleet(t, stores)
	emptyNode := func(node *storetest.RedisNode) bool { return node.Client.DBSize(t.Context()).Val() == 0 }
	var sales []string
	for len(sales) < 3 || slices.ContainsFunc(cluster.Nodes, emptyNode) {
		id := fmt.Sprint("drop-", len(sales))
		f.Sale(id, `{"stock": 5, "per_ip": 5}`)
		sales = append(sales, id)
		stream := f.Stream(nil, f.Fill(id, 2)[0].Ticket)
		for event := range stream {
			if event.Status == sale.Confirmed {
				break
			}
		}
	}
	succeeds(t, cluster.Nodes[0].Client.FlushAll(t.Context()).Err())
	for _, id := range sales {
		sellsExactly(t, f, id, 3)
	}
}

func TestAnArchivedSaleLeavesRedisButKeepsItsTickets(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	addShopTrigger(f, refuseSuspects)
	f.Rules(`{"archive_after": "1s"}`)
	f.Sale("done", `{"stock": 5}`)
	f.Sale("owing", `{"stock": 5}`)
	ann, bob := f.Shopper("done", "ann"), f.Shopper("done", "bob")
	spent, unspent := ann.Token(), bob.Token()
	ticket := f.Await(fleettest.Insist(func() fleettest.Reply { return ann.Order(spent, 1, "") }).Ticket.Ticket, sale.Confirmed)
	awaitTickets(f, sale.Failed, buyAs(f, "owing", "suspect", 1))
	for _, id := range []string{"owing", "done"} {
		f.Must(http.MethodPatch, api.SalePath(id), fmt.Sprintf(`{"ends_at": %q}`, time.Now().Format(time.RFC3339Nano)), nil)
	}
	inRedis := func(id string) bool {
		keys := f.Redis().Keys(t.Context(), f.Stores.Prefix+":{"+id+":*").Val()
		// A tally that comes late expires by itself.
		return slices.ContainsFunc(keys, func(key string) bool { return !strings.HasSuffix(key, ":tally") })
	}

	storetest.Eventually(t, "the sale has left Redis", func() bool { return !inRedis("done") })
	f.AwaitRules()
	equal(t, "the ticket", f.Poll(ticket.Ticket).Ticket, ticket)
	equal(t, "a repeat", ann.Order(spent, 1, "").Ticket, ticket)
	mentions(t, string(ann.Do(http.MethodGet, "/me", "").Body), ticket.Ticket)
	refused(t, bob.Order(unspent, 1, ""), http.StatusConflict, sale.Ended)
	refused(t, f.Poll(unspent[:sale.TicketLength]), http.StatusNotFound, sale.NotFound)
	equal(t, "sold", f.Audit("done").Sold, 1)

	equal(t, "a sale with a failed order is in Redis", inRedis("owing"), true)
	f.MustRun("failed", "discard", "--all")
	storetest.Eventually(t, "it has left too", func() bool { return !inRedis("owing") })
	equal(t, "the first sale is back in Redis", inRedis("done"), false)
}
