package gate

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
)

const tallyKept = 30 * 24 * time.Hour

// Tally counts what happened at a sale's door, by name, across all ingests. It is for people to look at:
// no decision rests on it, and it is not rebuilt.
type Tally map[string]int64

// AddTally adds to the sale's tally.
func (g *Gate) AddTally(ctx context.Context, ref sale.Ref, more Tally) error {
	return g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for name, n := range more {
			pipe.HIncrBy(ctx, g.key(ref, "tally"), name, n)
		}
		// A late addition must not outlive a sale that is gone.
		pipe.Expire(ctx, g.key(ref, "tally"), tallyKept)
	})
}

// Tally reads the sale's tally.
func (g *Gate) Tally(ctx context.Context, ref sale.Ref) (Tally, error) {
	hashes, err := g.hashes(ctx, []sale.Ref{ref}, "tally")
	if err != nil {
		return nil, err
	}
	tally := Tally{}
	for name, n := range hashes[0] {
		tally[name] = integer(n)
	}
	return tally, nil
}
