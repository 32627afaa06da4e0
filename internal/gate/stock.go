package gate

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
)

var stockScript = saleScript("stock")

// SetStock makes the gate's stock that of the sale. Call it only with the sale locked in Postgres,
// so that it cannot undo a change that is under way.
func (g *Gate) SetStock(ctx context.Context, s *sale.Sale) error {
	_, err := g.stock(ctx, s.Ref(), "set", s.Units())
	return err
}

// LowerStock takes unclaimed units off sale until no variant has more than units says.
// If too many are claimed, it changes nothing and refuses.
func (g *Gate) LowerStock(ctx context.Context, ref sale.Ref, units sale.Units) error {
	short, err := g.stock(ctx, ref, "lower", units)
	if err != nil || len(short) == 0 {
		return err
	}
	what := "stock"
	if variant := text(short[0]); variant != "" {
		what = "variant " + variant
	}
	return sale.Refusef(sale.Conflict, "%s cannot go below the %d units that are sold or claimed", what, number(short[1]))
}

func (g *Gate) stock(ctx context.Context, ref sale.Ref, mode string, units sale.Units) ([]any, error) {
	args := []any{mode}
	for variant, stock := range units {
		args = append(args, variant, stock)
	}
	return g.run(ctx, stockScript, ref, args...)
}

// Drop removes all that Redis holds of a sale.
func (g *Gate) Drop(ctx context.Context, ref sale.Ref) error {
	return g.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) { pipe.Unlink(ctx, g.allKeys(ref)...) })
}
