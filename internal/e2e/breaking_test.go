package e2e

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

const republishedClaims = `sluice_repairs_total{action="republished"}`

// linkedKafkaStores are the shared stores, but with a Kafka that the test may break.
func linkedKafkaStores(t *testing.T) (storetest.Env, *storetest.Link) {
	t.Helper()
	stores, link := storetest.New(t), storetest.LinkedKafka(t)
	stores.KafkaBrokers = []string{link.Addr}
	return stores, link
}

// askKafka sends a request that Sluice itself never would, as an operator's tools do.
func askKafka(f *fleettest.Fleet, request kmsg.Request) {
	f.T.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.Stores.KafkaBrokers...))
	if err == nil {
		defer client.Close()
		_, err = client.Request(f.T.Context(), request)
	}
	if err != nil {
		f.T.Fatal(err)
	}
}

// publishPastTheDoor puts messages straight on the intents topic.
func publishPastTheDoor(t *testing.T, f *fleettest.Fleet, messages ...[]byte) {
	t.Helper()
	q, err := queue.Open(queue.Config{Brokers: f.Stores.KafkaBrokers}, f.Stores.Prefix, "test", slog.New(slog.DiscardHandler))
	succeeds(t, err)
	defer q.Close()
	for some := range slices.Chunk(messages, 1000) {
		storetest.Eventually(t, "Kafka takes the messages", func() bool {
			_, err := q.Publish(t.Context(), sale.Intents, some)
			return err == nil
		})
	}
}

// orderPastTheDoor has each shopper order one unit, which costs a fraction of what HTTP would.
func orderPastTheDoor(t *testing.T, f *fleettest.Fleet, s api.Sale, shoppers ...string) []sale.Intent {
	t.Helper()
	intents, messages := make([]sale.Intent, len(shoppers)), make([][]byte, len(shoppers))
	for i, shopper := range shoppers {
		intents[i] = *unclaimedIntent(t, s, shopper)
		messages[i] = intents[i].Message()
	}
	publishPastTheDoor(t, f, messages...)
	return intents
}

// unclaimedIntent is an intent whose claim Redis has lost.
func unclaimedIntent(t *testing.T, s api.Sale, shopper string) *sale.Intent {
	t.Helper()
	keys, err := seal.ParseKeys(fleettest.Secret)
	succeeds(t, err)
	ticket := keys.NewTicket(s.UID)
	return &sale.Intent{
		OrderID: seal.ReadTicket(ticket).OrderID, Ticket: ticket, Sale: s.ID, SaleUID: s.UID,
		Quantity: 1, Buyer: sale.Buyer{Shopper: shopper}, AcceptedAt: time.Now().Truncate(time.Millisecond),
	}
}

// addShopTrigger runs PL/pgSQL before each new order, as a shop's own trigger would. A second call replaces the first.
func addShopTrigger(f *fleettest.Fleet, body string) {
	f.DB().MustExec(`
		CREATE OR REPLACE FUNCTION shop_check() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + ` RETURN NEW; END $$;
		CREATE OR REPLACE TRIGGER shop_check BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION shop_check()`)
}

const refuseSuspects = `IF NEW.shopper_id LIKE 'suspect%' THEN RAISE 'fraud check says no'; END IF;`
