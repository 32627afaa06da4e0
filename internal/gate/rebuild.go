package gate

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

var (
	pulseScript  = saleScript("pulse")
	beginScript  = saleScript("begin")
	finishScript = saleScript("finish")
	dueScript    = saleScript("due")
)

// Pulse is a sale's totals, as repair watches them.
type Pulse struct {
	Ready                       bool
	Stock, Sold, Queued, Failed int
	Changed                     int64
}

// Pulse reads the totals, and closes the sale if Redis has restarted or failed over since it was opened.
func (g *Gate) Pulse(ctx context.Context, ref sale.Ref) (Pulse, error) {
	r, err := g.run(ctx, pulseScript, ref)
	if err != nil {
		return Pulse{}, err
	}
	return Pulse{
		Ready: number(r[0]) == 1, Stock: number(r[1]), Sold: number(r[2]), Queued: number(r[3]), Failed: number(r[4]),
		Changed: integer(text(r[5])),
	}, nil
}

// Rebuild is the time from Begin to Finish, in which Apply fills a sale's records. A sale that was open stays open.
type Rebuild struct {
	// Open is true if the sale was ready when the rebuild began.
	Open bool
	ref  sale.Ref
	name string
}

// Begin starts a rebuild, or joins one.
func (g *Gate) Begin(ctx context.Context, ref sale.Ref) (Rebuild, error) {
	result, err := g.run(ctx, beginScript, ref, rand.Text())
	if err != nil {
		return Rebuild{}, err
	}
	return Rebuild{Open: number(result[1]) == 1, ref: ref, name: text(result[0])}, nil
}

// Finish opens the sale. It returns ErrNotReady if Redis lost data again since Begin.
func (g *Gate) Finish(ctx context.Context, r Rebuild) error {
	_, err := g.run(ctx, finishScript, r.ref, r.name)
	return err
}

// Create opens a sale that cannot have any orders yet.
func (g *Gate) Create(ctx context.Context, s *sale.Sale) error {
	rebuild, err := g.Begin(ctx, s.Ref())
	if err != nil {
		return err
	}
	if err := g.SetStock(ctx, s); err != nil {
		return err
	}
	return g.Finish(ctx, rebuild)
}

// Due returns, by batch, some of the claims that should have an outcome by now: those unsent for longer than
// patience, and those before the offset that passed gives for their partition. more asks for another call.
func (g *Gate) Due(ctx context.Context, ref sale.Ref, patience time.Duration, passed []sale.Place) (due map[Batch][]Record, more bool, err error) {
	args := []any{patience.Milliseconds()}
	for _, place := range passed {
		args = append(args, score(sale.Place{Partition: place.Partition}), score(place))
	}
	result, err := g.run(ctx, dueScript, ref, args...)
	if err != nil {
		return nil, false, err
	}
	due = map[Batch][]Record{}
	for _, entry := range result[1:] {
		open := list(entry)
		var records []Record
		for i := 1; i < len(open); i += 2 {
			record, err := decodeRecord(ref, text(open[i]), text(open[i+1]))
			if err != nil {
				return nil, false, err
			}
			records = append(records, record)
		}
		due[Batch(text(open[0]))] = records
	}
	return due, number(result[0]) == 1, nil
}
