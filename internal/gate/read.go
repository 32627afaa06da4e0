package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/sale"
)

// Records returns the record of each ticket. One that Redis lacks has no Version.
func (g *Gate) Records(ctx context.Context, ref sale.Ref, tickets []string) ([]Record, error) {
	records := make([]Record, 0, len(tickets))
	for chunk := range slices.Chunk(tickets, MaxBatch) {
		var stored []any
		if err := g.call(ctx, func(ctx context.Context) (err error) {
			stored, err = g.client.HMGet(ctx, g.key(ref, "orders"), chunk...).Result()
			return err
		}); err != nil {
			return nil, err
		}
		for i, value := range stored {
			var record Record
			if value != nil {
				var err error
				if record, err = decodeRecord(ref, chunk[i], text(value)); err != nil {
					return nil, err
				}
			}
			records = append(records, record)
		}
	}
	return records, nil
}

var lacksScript = saleScript("lacks")

// Lacks reports whether the ticket surely has no claim. It returns ErrNotReady while Redis cannot tell.
func (g *Gate) Lacks(ctx context.Context, ref sale.Ref, ticket string) (bool, error) {
	result, err := g.run(ctx, lacksScript, ref, ticket)
	return err == nil && number(result[0]) == 0, err
}

// RecordsOf returns each shopper's hundred newest orders in the sale, oldest first.
func (g *Gate) RecordsOf(ctx context.Context, ref sale.Ref, shoppers ...string) ([][]Record, error) {
	var entries []any
	if err := g.call(ctx, func(ctx context.Context) (err error) {
		entries, err = g.client.HMGet(ctx, g.key(ref, "shoppers"), shoppers...).Result()
		return err
	}); err != nil {
		return nil, err
	}
	tickets := make([][]string, len(entries))
	for i, entry := range entries {
		_, joined, _ := strings.Cut(text(entry), "\t")
		tickets[i] = splitTickets(joined)
	}
	rest, err := g.Records(ctx, ref, slices.Concat(tickets...))
	if err != nil {
		return nil, err
	}
	records := make([][]Record, len(entries))
	for i := range records {
		n := len(tickets[i])
		records[i], rest = slices.DeleteFunc(rest[:n:n], func(r Record) bool { return r.Version == 0 }), rest[n:]
	}
	return records, nil
}

// Scan passes all of the sale's records to visit, a page at a time. A record may come twice.
func (g *Gate) Scan(ctx context.Context, ref sale.Ref, visit func([]Record) error) error {
	return g.scanHash(ctx, g.key(ref, "orders"), func(pairs []string) error {
		records := make([]Record, len(pairs)/2)
		for i := range records {
			var err error
			if records[i], err = decodeRecord(ref, pairs[2*i], pairs[2*i+1]); err != nil {
				return err
			}
		}
		return visit(records)
	})
}

func (g *Gate) scanHash(ctx context.Context, key string, visit func(pairs []string) error) error {
	for cursor, first := uint64(0), true; first || cursor != 0; first = false {
		var pairs []string
		if err := g.call(ctx, func(ctx context.Context) (err error) {
			pairs, cursor, err = g.client.HScan(ctx, key, cursor, "", 1000).Result()
			return err
		}); err != nil {
			return err
		}
		if err := visit(pairs); err != nil {
			return err
		}
	}
	return nil
}
