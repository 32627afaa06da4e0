//go:build bench

package bench

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// direct sets a benchmark up through the stores' packages, which leaves the same data as HTTP would in a fraction of the time.
type direct struct {
	b        *testing.B
	keys     seal.Keys
	gate     *gate.Gate
	queue    *queue.Queue
	ledger   *ledger.Ledger
	shoppers int
}

func openDirect(b *testing.B, f *fleettest.Fleet) *direct {
	log := slog.New(slog.DiscardHandler)
	d := &direct{
		b: b, keys: must(seal.ParseKeys(fleettest.Secret)),
		gate:   must(gate.Open(f.Stores.RedisURL, f.Stores.Prefix, log)),
		queue:  must(queue.Open(queue.Config{Brokers: f.Stores.KafkaBrokers}, f.Stores.Prefix, "bench", log)),
		ledger: must(ledger.Open(f.Stores.DatabaseURL, "bench", log)),
	}
	f.Redis() // opened now, so that it closes after the clean-up below
	b.Cleanup(func() {
		d.gate.Close()
		d.queue.Close()
		d.ledger.Close()
		f.EmptyRedis()
	})
	return d
}

// shopper returns a new name. They come in no order, as a shop's ids would.
func (d *direct) shopper() string {
	d.shoppers++
	return fmt.Sprintf("shopper-%08x", uint32(d.shoppers)*2654435761)
}

// tokens lets n new shoppers through the gate.
func (d *direct) tokens(saleID string, n int) (shoppers, tokens []string) {
	s := must(d.ledger.Sale(d.b.Context(), saleID))
	for len(tokens) < n {
		entries := make([]*gate.Entry, min(n-len(tokens), gate.MaxBatch))
		for i := range entries {
			entries[i] = &gate.Entry{Buyer: sale.Buyer{Shopper: d.shopper()}, Passed: true, Token: seal.Token{Ticket: d.keys.NewTicket(s.UID)}}
		}
		if err := d.gate.Issue(d.b.Context(), s, entries); err != nil {
			d.b.Fatal(err)
		}
		for _, e := range entries {
			shoppers, tokens = append(shoppers, e.Shopper), append(tokens, d.keys.SignToken(e.Token, e.Shopper))
		}
	}
	return shoppers, tokens
}

// enqueue has n new shoppers order one unit each, in batches as ingest makes them under load, and returns their tickets.
func (d *direct) enqueue(saleID string, n int) (tickets []string) {
	ctx := d.b.Context()
	s := must(d.ledger.Sale(ctx, saleID))
	var variants []string
	for variant := range s.Units() {
		variants = append(variants, variant)
	}
	for len(tickets) < n {
		claims := make([]*gate.Claim, min(n-len(tickets), 100))
		messages := make([][]byte, len(claims))
		for i := range claims {
			ticket := d.keys.NewTicket(s.UID)
			intent := sale.Intent{
				OrderID: seal.ReadTicket(ticket).OrderID, Ticket: ticket, Sale: s.ID, SaleUID: s.UID, Quantity: 1,
				Variant: variants[len(tickets)%len(variants)], UnitPrice: s.Price, Currency: s.Currency,
				Buyer: sale.Buyer{Shopper: d.shopper()}, AcceptedAt: time.Now().UTC().Truncate(time.Millisecond),
			}
			claims[i], messages[i], tickets = &gate.Claim{Record: gate.Record{Order: intent.Queued()}}, intent.Message(), append(tickets, ticket)
		}
		batch := must(d.gate.Claim(ctx, s, sale.MaxStock, claims))
		if refusal := claims[len(claims)-1].Refusal; refusal != "" {
			d.b.Fatalf("the gate refused: %s", refusal)
		}
		place := must(d.queue.Publish(ctx, sale.Intents, messages))
		if err := d.gate.MarkSent(ctx, s.Ref(), []gate.Receipt{{Batch: batch, Place: place}}); err != nil {
			d.b.Fatal(err)
		}
	}
	return tickets
}
