package repair

import (
	"context"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// Restore is the operator's repair. It goes further than the loops dare: where an order was changed or
// deleted behind Sluice's back, it takes Postgres as it stands and overwrites what Redis remembers.
func Restore(ctx context.Context, p *service.Process, who string, s *sale.Sale) error {
	if err := p.Ledger.Resum(ctx, who, s.ID); err != nil || s.Archived {
		return err
	}
	if err := Mend(ctx, p, s.Ref()); err != nil {
		return err
	}
	return p.Gate.Scan(ctx, s.Ref(), func(records []gate.Record) error {
		outcomes, err := lookUp(ctx, p, records)
		if err != nil {
			return err
		}
		byWrongVersion := map[int][]sale.Order{}
		for _, r := range records {
			truth, found := outcomes[r.OrderID]
			if !contradicts(&r, &truth) {
				continue
			}
			if !found {
				truth = r.Order
				truth.Status = sale.Cancelled
			}
			byWrongVersion[r.Version] = append(byWrongVersion[r.Version], truth)
		}
		for version, truths := range byWrongVersion {
			if _, err := p.Gate.Overrule(ctx, version, truths); err != nil {
				return err
			}
			p.Log.Warn("overwrote records that Postgres contradicts", "sale", s.ID, "count", len(truths))
		}
		return nil
	})
}

// contradicts reports whether no delay can explain a record, given the outcome that was read after it, which may be empty.
func contradicts(r *gate.Record, o *sale.Order) bool {
	if o.Version == 0 {
		return r.Version > 1 && r.Status.Holds()
	}
	return r.Version > o.Version || r.Version == o.Version && (r.Status != o.Status || r.Quantity != o.Quantity || r.Variant != o.Variant)
}
