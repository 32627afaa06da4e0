package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func awaitStatusProblem(f *fleettest.Fleet, text string) {
	f.T.Helper()
	storetest.Eventually(f.T, "the status says: "+text, func() bool {
		return slices.ContainsFunc(f.Status().Problems, func(problem string) bool { return strings.Contains(problem, text) })
	})
}

func TestKafkaFreezesWhileShoppersRetry(t *testing.T) {
	t.Parallel()
	stores, kafka := linkedKafkaStores(t)
	f, _ := wholeFleet(t, stores)
	const crowd = 60
	f.Sale("drop", `{"stock": 100, "gate_multiple": 100}`)
	early := f.Shopper("drop", "early")
	earlyToken := early.Token()
	f.Await(fleettest.Insist(func() fleettest.Reply { return early.Order(earlyToken, 1, "") }).Ticket.Ticket, sale.Confirmed)
	shoppers, tokens := make([]*fleettest.Shopper, crowd), make([]string, crowd)
	for i := range crowd {
		shoppers[i] = f.Shopper("drop", fmt.Sprint("shopper-", i))
		tokens[i] = shoppers[i].Token()
	}

	kafka.Freeze()
	var answers []fleettest.Reply
	for range 10 {
		answers = fleettest.Crowd(crowd, crowd/2, func(i int) fleettest.Reply { return shoppers[i].Order(tokens[i], 1, "") })
		tally := fleettest.Tally(answers)
		equal(t, fmt.Sprint("answers for an outage in ", tally), tally["outcome_unknown"]+tally["unavailable"], crowd)
	}
	tally := fleettest.Tally(answers)
	if tally["outcome_unknown"] == 0 || tally["unavailable"] < crowd/2 {
		t.Fatalf("got %v; only those who came before the breaker opened should hold a claim", tally)
	}
	equal(t, "a repeat of a finished order", early.Order(earlyToken, 1, "").Status, sale.Confirmed)
	awaitRemaining(f, "drop", 99-tally["outcome_unknown"])
	// Each write that was still kept for later would hold a goroutine.
	storetest.Eventually(t, "ingest keeps nothing of the 600 requests", func() bool { return f.Ingest.Metric("go_goroutines") < 3*crowd })

	kafka.Heal()
	for i, answer := range answers {
		if answer.Code == sale.OutcomeUnknown {
			f.Await(answer.Ticket.Ticket, sale.Confirmed)
		} else {
			refused(t, awaitCode(t, sale.NotFound, func() fleettest.Reply { return f.Poll(tokens[i][:sale.TicketLength]) }), http.StatusNotFound, sale.NotFound)
		}
	}
	sellsExactly(t, f, "drop", 99-tally["outcome_unknown"])
	equal(t, "orders of the crowd", f.Count(`SELECT count(*) FROM orders WHERE shopper_id LIKE 'shopper-%'`), tally["outcome_unknown"])
}

func TestOutagesOfEachStoreLoseNothing(t *testing.T) {
	t.Parallel()
	stores := storetest.Own(t)
	f, consumer := wholeFleet(t, stores.Env)

	t.Run("Kafka is cut off", func(t *testing.T) {
		f.Sale("kafka", `{"stock": 3}`)
		ann := f.Shopper("kafka", "ann")
		token := ann.Token()
		stores.Kafka.Cut()
		storetest.Eventually(t, "ingest notices", func() bool {
			return strings.Contains(f.Ingest.Output(), `"breaker opened","service":"ingest","store":"kafka"`)
		})
		refused(t, ann.Order(token, 1, ""), http.StatusServiceUnavailable, sale.Unavailable)
		awaitRemaining(f, "kafka", 3)
		awaitStatusProblem(f, "cannot reach kafka")
		stores.Kafka.Heal()
		f.Await(fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket.Ticket, sale.Confirmed)
		sellsExactly(t, f, "kafka", 2)
	})

	for name, fault := range map[string]struct{ start, end func() error }{
		"killed": {stores.Redis.Kill, func() error { return stores.Redis.Restart(t.Context()) }},
		"frozen": {stores.Redis.Freeze, stores.Redis.Thaw},
	} {
		t.Run("Redis is "+name, func(t *testing.T) {
			f.Sale(name, `{"stock": 4}`)
			confirmed := f.Fill(name, 1)
			awaitTickets(f, sale.Confirmed, confirmed)
			awaitRemaining(f, name, 3)
			ann := f.Shopper(name, "ann")
			token := ann.Token()

			succeeds(t, fault.start())
			refused(t, ann.Order(token, 1, ""), http.StatusServiceUnavailable, sale.OutcomeUnknown)
			refused(t, f.Shopper(name, "bob").AskToken(), http.StatusServiceUnavailable, sale.Unavailable)
			refused(t, f.Poll(token[:sale.TicketLength]), http.StatusServiceUnavailable, sale.Unavailable)
			awaitTickets(f, sale.Confirmed, confirmed)
			awaitRemaining(f, name, 3)
			awaitStatusProblem(f, "cannot reach redis")

			succeeds(t, fault.end())
			f.Await(fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket.Ticket, sale.Confirmed)
			sellsExactly(t, f, name, 2)
		})
	}

	t.Run("Postgres is killed", func(t *testing.T) {
		f.Rules(`{"max_backlog": 5}`)
		f.Sale("postgres", `{"stock": 8}`)
		awaitRemaining(f, "postgres", 8)
		succeeds(t, stores.Postgres.Kill())
		var tickets []sale.Ticket
		for i := range 5 { // for a moment, the ingest may still count the last sale's orders in the backlog
			tickets = append(tickets, awaitCode(t, "", func() fleettest.Reply { return f.Shopper("postgres", fmt.Sprint("s", i)).Buy(1, "") }).Ticket)
		}
		refused(t, f.Shopper("postgres", "sixth").Buy(1, ""), http.StatusServiceUnavailable, sale.QueueFull)
		awaitStatusProblem(f, "cannot reach postgres")
		storetest.Eventually(t, "the consumer is waiting", func() bool { return strings.Contains(consumer.Output(), "cannot write orders yet") })
		awaitTickets(f, sale.Queued, tickets)

		succeeds(t, stores.Postgres.Restart(t.Context()))
		awaitTickets(f, sale.Confirmed, tickets)
		f.AwaitDrained("postgres")
		sellsExactly(t, f, "postgres", 3)
	})
}

func TestTroubleInPostgresIsNoOrdersFault(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	// A sequence counts the tries, since it is not rolled back.
	f.DB().MustExec(`CREATE SEQUENCE tries`)
	for _, trouble := range []string{"disk_full", "read_only_sql_transaction", "query_canceled", "deadlock_detected", "lock_not_available"} {
		f.Sale(trouble, `{"stock": 1}`)
		addShopTrigger(f, `IF nextval('tries') % 3 <> 0 THEN RAISE `+trouble+`; END IF;`)
		awaitTickets(f, sale.Confirmed, f.Fill(trouble, 1))
	}
	equal(t, "tries", f.Count(`SELECT last_value FROM tries`), 15)
}

func TestAnOrdersTableThatCannotBeWrittenFailsNoOrder(t *testing.T) {
	t.Parallel()
	f, consumer := wholeFleet(t, storetest.New(t))
	s := f.Sale("drop", `{"stock": 10}`)
	f.DB().MustExec(`CREATE TABLE shop_log (id uuid)`)
	addShopTrigger(f, `INSERT INTO shop_log VALUES (NEW.id);`)
	for i, c := range []struct{ harm, cure, logged string }{
		{`ALTER TABLE orders RENAME created_at TO made_at`, `ALTER TABLE orders RENAME made_at TO created_at`, "42703"},
		{`ALTER FUNCTION insert_orders RENAME TO hidden`, `ALTER FUNCTION hidden RENAME TO insert_orders`, "42883"},
		{`REVOKE INSERT ON orders FROM CURRENT_USER`, `GRANT INSERT ON orders TO CURRENT_USER`, "denied for table orders"},
		// These are met in Sluice's own trigger, and the last in the shop's.
		{`ALTER FUNCTION move_stock RENAME TO hidden`, `ALTER FUNCTION hidden RENAME TO move_stock`, "function move_stock"},
		{`REVOKE UPDATE ON stock FROM CURRENT_USER`, `GRANT UPDATE ON stock TO CURRENT_USER`, "denied for table stock"},
		{`REVOKE INSERT ON shop_log FROM CURRENT_USER`, `GRANT INSERT ON shop_log TO CURRENT_USER`, "denied for table shop_log"},
	} {
		f.DB().MustExec(c.harm)
		intent := orderPastTheDoor(t, f, s, fmt.Sprint("shopper-", i))[0]
		storetest.Eventually(t, "the write has failed with "+c.logged, func() bool {
			equal(t, "failed orders after "+c.harm, f.Count(`SELECT count(*) FROM unfilled`), 0)
			return regexp.MustCompile(`write orders.*` + c.logged).MatchString(consumer.Output())
		})
		f.DB().MustExec(c.cure)
		f.Await(intent.Ticket, sale.Confirmed)
	}
}

func TestASlowPostgresGetsSmallerBatches(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.StartAll("admin", "ingest", "notifier")
	s := f.Sale("drop", `{"stock": 40}`)
	var messages [][]byte
	for i := range 40 {
		messages = append(messages, unclaimedIntent(t, s, fmt.Sprint("shopper-", i)).Message())
	}
	publishPastTheDoor(t, f, messages...)
	// The whole batch would never finish within a statement's time.
	addShopTrigger(f, `PERFORM pg_sleep(0.25);`)
	f.Start("consumer")
	storetest.Eventually(t, "every order is written", func() bool { return f.Count(`SELECT count(*) FROM orders`) == 40 })
}

func TestKafkaWithThreeBrokersSurvivesLosingEach(t *testing.T) {
	if !storetest.Apache() {
		t.Skip("needs SLUICE_TEST_KAFKA=apache")
	}
	t.Parallel()
	stores, cluster := storetest.New(t), storetest.ApacheKafka(t, 3)
	stores.KafkaBrokers = cluster.Brokers
	f, _ := wholeFleet(t, stores)
	f.Sale("drop", `{"stock": 200}`)
	for _, broker := range cluster.Processes {
		before := f.Fill("drop", 30)
		succeeds(t, broker.Kill())
		awaitTickets(f, sale.Confirmed, append(before, f.Fill("drop", 30)...))
		succeeds(t, broker.Restart(t.Context()))
		awaitThreeInSync(t, f)
	}
	sellsExactly(t, f, "drop", 20)
}

func awaitThreeInSync(t *testing.T, f *fleettest.Fleet) {
	t.Helper()
	storetest.Eventually(t, "every partition has three replicas in sync", func() bool {
		transport := &kafka.Transport{}
		defer transport.CloseIdleConnections()
		client := &kafka.Client{Addr: kafka.TCP(f.Stores.KafkaBrokers...), Transport: transport}
		cluster, err := client.Metadata(t.Context(), &kafka.MetadataRequest{})
		return err == nil && len(cluster.Topics) > 0 && !slices.ContainsFunc(cluster.Topics, func(topic kafka.Topic) bool {
			return slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return len(p.Isr) != 3 })
		})
	})
}
