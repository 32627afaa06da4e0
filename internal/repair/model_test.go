package repair_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/repair"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) {
	// Defaults only: -rapid.seed and -rapid.checks on the command line still count.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25")
	storetest.Main(m)
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func openStores(t *testing.T) *service.Process {
	env, log := storetest.New(t), slog.New(slog.DiscardHandler)
	stores := service.Stores{DatabaseURL: env.DatabaseURL, Kafka: queue.Config{Brokers: env.KafkaBrokers}, Prefix: env.Prefix}
	_, err := stores.Migrate(t.Context(), 1, log)
	must(t, err)
	p := &service.Process{Log: log}
	p.Ledger, err = ledger.Open(env.DatabaseURL, "test", log)
	must(t, err)
	t.Cleanup(p.Ledger.Close)
	p.Gate, err = gate.Open(env.RedisURL, env.Prefix, log)
	must(t, err)
	t.Cleanup(p.Gate.Close)
	p.Queue, err = queue.Open(stores.Kafka, env.Prefix, "test", log)
	must(t, err)
	t.Cleanup(p.Queue.Close)
	return p
}

const perShopper = 3

// world is one sale in the real stores, beside a model of it that is only a stock and a list of orders.
type world struct {
	*service.Process
	ctx  context.Context
	keys seal.Keys
	sale *sale.Sale

	stock    int
	tokens   map[string]string // shopper by ticket, spent or not
	tickets  []string
	accepted []sale.Intent
	written  map[string]bool
	events   []sale.Order
}

// held is the units that a shopper holds, or all do if the name is empty.
func (w *world) held(shopper string) (units int) {
	for _, intent := range w.accepted {
		if shopper == "" || intent.Shopper == shopper {
			units += intent.Quantity
		}
	}
	return units
}

func (w *world) refusal(shopper string, quantity int) sale.Code {
	switch left := w.stock - w.held(""); {
	case w.held(shopper)+quantity > perShopper:
		return sale.LimitReached
	case left == 0:
		return sale.SoldOut
	case left < quantity:
		return sale.NotEnoughStock
	}
	return ""
}

func (w *world) token(t *rapid.T) {
	shopper := rapid.SampledFrom([]string{"ann", "bob", "cat", "dan"}).Draw(t, "shopper")
	e := &gate.Entry{Buyer: sale.Buyer{Shopper: shopper}, Passed: true, Token: seal.Token{Ticket: w.keys.NewTicket(w.sale.UID)}}
	must(t, w.Gate.Issue(w.ctx, w.sale, []*gate.Entry{e}))
	if _, handedOutAgain := w.tokens[e.Token.Ticket]; handedOutAgain {
		return
	}
	if want := w.refusal(shopper, 1); e.Refusal != want {
		t.Fatalf("the gate answered %q, want %q", e.Refusal, want)
	}
	if e.Refusal == "" {
		w.tokens[e.Token.Ticket], w.tickets = shopper, append(w.tickets, e.Token.Ticket)
	}
}

// order is a repeat if it draws a token that is spent.
func (w *world) order(t *rapid.T) {
	ticket := pick(t, "token", w.tickets)
	intent := sale.Intent{
		OrderID: seal.ReadTicket(ticket).OrderID, Ticket: ticket, Sale: w.sale.ID, SaleUID: w.sale.UID,
		Quantity: rapid.IntRange(1, perShopper).Draw(t, "quantity"), Buyer: sale.Buyer{Shopper: w.tokens[ticket]}, AcceptedAt: time.Now(),
	}
	claim := &gate.Claim{Record: gate.Record{Order: intent.Queued()}}
	_, err := w.Gate.Claim(w.ctx, w.sale, sale.MaxStock, []*gate.Claim{claim})
	must(t, err)
	if first := slices.IndexFunc(w.accepted, func(i sale.Intent) bool { return i.Ticket == ticket }); first >= 0 {
		if !claim.Repeat || claim.Quantity != w.accepted[first].Quantity {
			t.Fatalf("a repeat of %+v got %+v", w.accepted[first], claim)
		}
		return
	}
	if want := w.refusal(intent.Shopper, intent.Quantity); claim.Repeat || claim.Refusal != want {
		t.Fatalf("a new order got %+v, want the refusal %q", claim, want)
	}
	if claim.Refusal == "" {
		_, err = w.Queue.Publish(w.ctx, sale.Intents, [][]byte{intent.Message()})
		must(t, err)
		w.accepted = append(w.accepted, intent)
	}
}

// deliver takes any intents in any order, so many are redeliveries.
func (w *world) deliver(t *rapid.T) {
	w.write(t, pick(t, "intent", w.accepted), pick(t, "intent", w.accepted))
}

func (w *world) write(t *rapid.T, intents ...sale.Intent) {
	var deliveries []ledger.Delivery
	for _, intent := range intents {
		deliveries, w.written[intent.Ticket] = append(deliveries, ledger.Delivery{Raw: intent.Message(), Intent: intent}), true
	}
	written, err := w.Ledger.Write(w.ctx, deliveries)
	must(t, err)
	for _, message := range written.Events.Messages {
		event, err := sale.ParseEvent(message)
		if must(t, err); event.Status != sale.Confirmed {
			t.Fatalf("an accepted order became %+v", event)
		}
		w.events = append(w.events, event)
	}
}

func (w *world) notify(t *rapid.T) {
	_, err := w.Gate.Apply(w.ctx, []sale.Order{pick(t, "event", w.events)})
	must(t, err)
}

func (w *world) restock(t *rapid.T) {
	w.stock += rapid.IntRange(1, 3).Draw(t, "units")
	var err error
	w.sale, err = w.Ledger.SaveSale(w.ctx, "test", w.sale.ID, func(_ context.Context, _, s *sale.Sale) error {
		s.Terms = sale.DefaultTerms()
		s.Stock, s.PerShopper, s.GateMultiple = w.stock, perShopper, 100
		return nil
	})
	must(t, err)
	must(t, w.Gate.Create(w.ctx, w.sale))
}

func (w *world) rebuild(t *rapid.T) {
	if rapid.Bool().Draw(t, "emptied") {
		// No claim is under way, so opening the empty sale spares the rebuild its wait for such claims.
		must(t, cmp.Or(w.Gate.Drop(w.ctx, w.sale.Ref()), w.Gate.Create(w.ctx, w.sale)))
	}
	_, err := repair.Rebuild(w.ctx, w.Process, w.sale.Ref())
	must(t, err)
}

func (w *world) check(t *rapid.T) {
	counts, err := w.Gate.Counts(w.ctx, w.sale.Ref())
	must(t, err)
	if want := (sale.Units{"": w.stock - w.held("")}); !maps.Equal(counts[0].Remaining(), want) {
		t.Fatalf("the gate offers %v, want %v", counts[0].Remaining(), want)
	}
	sold := 0
	for _, intent := range w.accepted {
		if w.written[intent.Ticket] {
			sold += intent.Quantity
		}
	}
	books, err := w.Ledger.Books(w.ctx, w.sale.Ref())
	must(t, err)
	if want := (ledger.Book{Units: w.stock, Sold: sold, Ordered: sold}); books[0] != want {
		t.Fatalf("Postgres has %+v, want %+v", books[0], want)
	}
}

// pick draws by index, since the items themselves differ from run to run.
func pick[T any](t *rapid.T, label string, items []T) T {
	if len(items) == 0 {
		t.Skip("there is no ", label, " yet")
	}
	return items[rapid.IntRange(0, len(items)-1).Draw(t, label)]
}

func TestAnySequenceAgreesWithTheModel(t *testing.T) {
	p, ctx := openStores(t), t.Context()
	keys, err := seal.ParseKeys("a-test-secret-that-signs-tokens")
	must(t, err)
	rapid.Check(t, func(t *rapid.T) {
		w := &world{Process: p, ctx: ctx, keys: keys, sale: &sale.Sale{ID: rand.Text()}, tokens: map[string]string{}, written: map[string]bool{}}
		w.restock(t)
		t.Repeat(map[string]func(*rapid.T){
			"token": w.token, "order": w.order, "order again": w.order, "deliver": w.deliver,
			"notify": w.notify, "restock": w.restock, "rebuild": w.rebuild, "": w.check,
		})

		for _, intent := range w.accepted {
			w.write(t, intent)
		}
		_, err := w.Gate.Apply(ctx, w.events)
		must(t, err)
		audit, err := repair.Audit(ctx, p, w.sale)
		if must(t, err); !audit.OK || audit.Sold != w.held("") || audit.Queued != 0 {
			t.Fatalf("with %d units accepted, the audit says %+v", w.held(""), audit)
		}
	})
}
