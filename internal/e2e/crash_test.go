package e2e

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
	"github.com/sluice/sluice/internal/web"
)

func TestAnOrderCompletesWhenIngestDiesBetweenClaimAndPublish(t *testing.T) {
	t.Parallel()
	stores, kafka := linkedKafkaStores(t)
	f := fleettest.New(t, stores)
	f.StartAll("admin", "ingest", "notifier")
	f.Sale("drop", `{"stock": 3}`)
	ann := f.Shopper("drop", "ann")
	token := ann.Token()

	kafka.Freeze()
	answer := make(chan fleettest.Reply, 1)
	go func() { answer <- ann.Order(token, 1, "") }()
	awaitRemaining(f, "drop", 2)
	succeeds(t, f.Ingest.Kill())
	kafka.Cut()
	kafka.Heal()
	if r := <-answer; r.HTTP != 0 && r.Code != sale.OutcomeUnknown {
		t.Fatalf("got %s for an intent that Kafka never had", r)
	}

	succeeds(t, f.Ingest.Restart(t.Context()))
	consumer := f.Start("consumer")
	f.Await(token[:sale.TicketLength], sale.Confirmed)
	if consumer.Metric(republishedClaims) == 0 {
		t.Error("the order completed, but not through repair")
	}
	equal(t, "a repeat", ann.Order(token, 1, "").Status, sale.Confirmed)
	sellsExactly(t, f, "drop", 2)
}

func TestLostRepliesAndRedeliveriesChangeNoOutcome(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	redisURL, redis := storetest.ProxyURL(t, f.Stores.RedisURL)
	databaseURL, postgres := storetest.ProxyURL(t, f.Stores.DatabaseURL)
	f.StartAll("admin", "notifier")
	f.Start("ingest", "SLUICE_REDIS_URL="+redisURL)
	f.Start("consumer", "SLUICE_DATABASE_URL="+databaseURL)

	t.Run("the reply to COMMIT", func(t *testing.T) {
		f.Sale("commit", `{"stock": 3}`)
		dropped := postgres.DropReplyTo("COMMIT\x00")
		f.Await(f.Shopper("commit", "ann").MustBuy().Ticket, sale.Confirmed)
		<-dropped
		awaitNoBacklog(f)
		equal(t, "rows", f.Count(`SELECT count(*) FROM orders WHERE sale_id = 'commit'`), 1)
		sellsExactly(t, f, "commit", 2)
	})

	t.Run("the reply to the claim of the last unit, which is sent again", func(t *testing.T) {
		f.Sale("resent", `{"stock": 1}`)
		ann := f.Shopper("resent", "ann")
		token := ann.Token()
		dropped := redis.DropReplyTo(token[:sale.TicketLength])
		if r := ann.Order(token, 1, ""); r.HTTP != http.StatusAccepted && r.Code != sale.OutcomeUnknown {
			t.Fatalf("got %s for a claim that was made", r)
		}
		<-dropped
		f.Await(token[:sale.TicketLength], sale.Confirmed)
		equal(t, "sold", f.Audit("resent").Sold, 1)
	})

	t.Run("every reply to a claim", func(t *testing.T) {
		f.Sale("unheard", `{"stock": 2}`)
		ann := f.Shopper("unheard", "ann")
		token := ann.Token()
		redis.DropReplies()
		r := ann.Order(token, 1, "")
		redis.Heal()
		refused(t, r, http.StatusServiceUnavailable, sale.OutcomeUnknown)
		again := fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") })
		equal(t, "the repeat's ticket", again.Ticket.Ticket, r.Ticket.Ticket)
		sellsExactly(t, f, "unheard", 1)
	})

	t.Run("a rejected intent, after stock came back", func(t *testing.T) {
		s := f.Sale("rejected", `{"stock": 1}`)
		awaitTickets(f, sale.Confirmed, f.Fill("rejected", 1))
		excess := unclaimedIntent(t, s, "bob")
		publishPastTheDoor(t, f, excess.Message())
		equal(t, "reason", f.Await(excess.Ticket, sale.Rejected).Reason, "sold_out")
		f.Must(http.MethodPatch, api.SalePath("rejected"), `{"stock": 2}`, nil)
		publishPastTheDoor(t, f, excess.Message())
		awaitNoBacklog(f)
		equal(t, "status", f.Poll(excess.Ticket).Status, sale.Rejected)
		awaitRemaining(f, "rejected", 1)
		f.Await(f.Shopper("rejected", "cat").MustBuy().Ticket, sale.Confirmed)
		equal(t, "sold", f.Audit("rejected").Sold, 2)
	})

	t.Run("an intent whose order the shop is changing", func(t *testing.T) {
		f := f.For(t)
		s := f.Sale("changing", `{"stock": 2}`)
		first := orderPastTheDoor(t, f, s, "ann")[0]
		f.Await(first.Ticket, sale.Confirmed)
		shop := f.DB().MustBegin()
		shop.MustExec(`UPDATE orders SET payment_ref = 'pending' WHERE id = $1`, first.OrderID)
		next := unclaimedIntent(t, s, "bob")
		publishPastTheDoor(t, f, first.Message(), next.Message())
		f.Await(next.Ticket, sale.Confirmed)
		succeeds(t, shop.Rollback())
		equal(t, "sold", f.Audit("changing").Sold, 2)
	})
}

func TestKafkaHandsAKilledConsumersWorkToAnother(t *testing.T) {
	t.Parallel()
	f, first := wholeFleet(t, storetest.New(t))
	second := f.Start("consumer")
	f.Rules(`{"drain_rate": 100}`)
	f.Sale("drop", `{"stock": 305}`)
	storetest.Eventually(t, "both have joined", func() bool { return len(f.Status().Consumers) == 2 })
	tickets := f.Fill("drop", 300)
	succeeds(t, first.Kill())
	awaitTickets(f, sale.Confirmed, tickets)

	// One that wakes up after its partitions were taken must do no harm.
	succeeds(t, second.Freeze())
	tickets = f.Fill("drop", 2)
	succeeds(t, first.Restart(t.Context()))
	awaitTickets(f, sale.Confirmed, tickets)
	succeeds(t, second.Thaw())
	sellsExactly(t, f, "drop", 3)
}

func TestRepairRepublishesNothingWhileTheNotifierIsDown(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	consumer := f.StartAll("admin", "ingest", "consumer")[2]
	// The drain outlasts repair's patience twice over, so it meets claims that are old and decided, and old and waiting.
	f.Rules(`{"drain_rate": 15}`)
	f.Sale("drop", `{"stock": 102}`)
	awaitTickets(f, sale.Confirmed, f.Fill("drop", 100))
	equal(t, "claims published again", consumer.Metric(republishedClaims), 0)
	f.Start("notifier")
	sellsExactly(t, f, "drop", 2)
}

func TestAStreamOutlivesTheServersTimeouts(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.StartAll("admin", "ingest", "notifier")
	f.Sale("drop", `{"stock": 1}`)
	ticket := f.Shopper("drop", "ann").MustBuy().Ticket
	stream := f.Stream(nil, ticket)
	equal(t, "the first event", (<-stream).Status, sale.Queued)

	server := web.NewServer(nil, slog.New(slog.DiscardHandler))
	time.Sleep(max(server.ReadTimeout, server.WriteTimeout) + time.Second)
	f.Start("consumer")
	var last sale.Ticket
	for last = range stream {
		if last.Status != sale.Queued {
			break
		}
	}
	equal(t, "the event after the wait", last.Status, sale.Confirmed)
	equal(t, "the first event after a reconnect", (<-f.Stream(nil, ticket)).Status, sale.Confirmed)
}
