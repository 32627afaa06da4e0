package gate

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
)

var applyScript = saleScript("apply")

// Apply takes the states that are newer than their records, and returns how many were.
// Repeats and any order of arrival give the same result.
func (g *Gate) Apply(ctx context.Context, orders []sale.Order) (changed int, err error) {
	return g.Overrule(ctx, 0, orders)
}

// Overrule is Apply, but it also replaces a record that has the wrong version, even with an older state.
func (g *Gate) Overrule(ctx context.Context, wrongVersion int, orders []sale.Order) (changed int, err error) {
	bySale := map[sale.Ref][]*sale.Order{}
	for i := range orders {
		ref := orders[i].Ref()
		bySale[ref] = append(bySale[ref], &orders[i])
	}
	for ref, orders := range bySale {
		for chunk := range slices.Chunk(orders, MaxBatch) {
			args := append(make([]any, 0, 3+4*len(chunk)), g.newsChannel())
			for _, o := range chunk {
				args = append(args, o.Ticket, o.Version, string(o.Status), encodeBody(o))
			}
			result, err := g.run(ctx, applyScript, ref, append(args, wrongVersion)...)
			if err != nil {
				return changed, err
			}
			changed += number(result[0])
		}
	}
	return changed, nil
}

// Watch calls changed with each ticket whose record Apply changed, in any process, until ctx ends.
// Redis drops such news without a word, so it is a hint to read the record, never the only way to learn.
func (g *Gate) Watch(ctx context.Context, changed func(tickets []string)) {
	subscription := g.client.Subscribe(ctx, g.newsChannel())
	defer subscription.Close()
	messages := subscription.Channel(redis.WithChannelHealthCheckInterval(time.Second))
	for {
		select {
		case message := <-messages:
			changed(splitTickets(message.Payload))
		case <-ctx.Done():
			return
		}
	}
}

func (g *Gate) newsChannel() string { return g.prefix + ":news" }

func splitTickets(joined string) []string {
	tickets := make([]string, len(joined)/sale.TicketLength)
	for i := range tickets {
		tickets[i] = joined[i*sale.TicketLength:][:sale.TicketLength]
	}
	return tickets
}
