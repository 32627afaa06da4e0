package gate

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
)

// Queued returns the shopper's queued orders in all of these sales.
func (g *Gate) Queued(ctx context.Context, refs []sale.Ref, shopper string) (queued []sale.Order, err error) {
	known := make([]*redis.BoolCmd, len(refs))
	if err := g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, ref := range refs {
			known[i] = pipe.HExists(ctx, g.key(ref, "shoppers"), shopper)
		}
	}); err != nil {
		return nil, err
	}
	for i, ref := range refs {
		if !known[i].Val() {
			continue
		}
		records, err := g.RecordsOf(ctx, ref, shopper)
		if err != nil {
			return nil, err
		}
		for _, r := range records[0] {
			if r.Status == sale.Queued {
				queued = append(queued, r.Order)
			}
		}
	}
	return queued, nil
}

// Forget takes the shopper out of these sales, but for their orders, which Apply hands over.
func (g *Gate) Forget(ctx context.Context, refs []sale.Ref, shopper string) error {
	return g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for _, ref := range refs {
			pipe.HDel(ctx, g.key(ref, "tokens"), shopper)
			pipe.ZRem(ctx, g.key(ref, "live"), shopper)
			pipe.ZRem(ctx, g.key(ref, "turns"), shopper)
		}
	})
}
