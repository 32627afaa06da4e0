package gate

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
)

// Changed returns each sale's Counts.Changed. It is the cheap way to learn which counts to read again.
// With no sales it still asks Redis something, so that the breaker stays true.
func (g *Gate) Changed(ctx context.Context, refs []sale.Ref) ([]int64, error) {
	replies := make([]*redis.SliceCmd, len(refs))
	err := g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, ref := range refs {
			replies[i] = pipe.HMGet(ctx, g.key(ref, "state"), "changed")
		}
		if len(refs) == 0 {
			pipe.Ping(ctx)
		}
	})
	if err != nil {
		return nil, err
	}
	changed := make([]int64, len(refs))
	for i, reply := range replies {
		changed[i] = integer(text(reply.Val()[0]))
	}
	return changed, nil
}

// Counts reads the counters of each sale.
func (g *Gate) Counts(ctx context.Context, refs ...sale.Ref) ([]sale.Counts, error) {
	states, err := g.hashes(ctx, refs, "state")
	counts := make([]sale.Counts, len(states))
	for i, state := range states {
		counts[i] = parseCounts(state)
	}
	return counts, err
}

func parseCounts(state map[string]string) sale.Counts {
	c := sale.Counts{
		Ready: state["ready"] != "", Changed: integer(state["changed"]), Epoch: state["rebuild"],
		Stock: sale.Units{}, Held: sale.Units{}, Sold: sale.Units{},
		Accepted: number(state["accepted"]), Queued: number(state["queued"]), Failed: number(state["failed"]),
	}
	byVariant := map[string]sale.Units{"stock": c.Stock, "held": c.Held, "sold": c.Sold}
	for field, value := range state {
		if counter, variant, ok := strings.Cut(field, ":"); ok && byVariant[counter] != nil {
			byVariant[counter][variant] = number(value)
		}
	}
	return c
}

func (g *Gate) hashes(ctx context.Context, refs []sale.Ref, name string) ([]map[string]string, error) {
	replies := make([]*redis.MapStringStringCmd, len(refs))
	if err := g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, ref := range refs {
			replies[i] = pipe.HGetAll(ctx, g.key(ref, name))
		}
	}); err != nil {
		return nil, err
	}
	hashes := make([]map[string]string, len(refs))
	for i, reply := range replies {
		hashes[i] = reply.Val()
	}
	return hashes, nil
}
