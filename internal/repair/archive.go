package repair

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// archive takes sales out of Redis some time after their end, once none of their orders waits for anything there.
func (l *Loops) archive(ctx context.Context) error {
	// Sweeping a round late gives every process time to stop looking in Redis.
	unswept, err := l.p.Ledger.Unswept(ctx)
	if err != nil {
		return err
	}
	for _, ref := range unswept {
		if err := Sweep(ctx, l.p, ref); err != nil {
			return err
		}
		if err := l.p.Ledger.MarkSwept(ctx, ref); err != nil {
			return err
		}
	}
	for _, listing := range l.p.Catalog.Live() {
		if listing.EndsAt == nil || time.Since(*listing.EndsAt) < l.p.Catalog.Rules().ArchiveAfter.Std() {
			continue
		}
		pulse, err := l.p.Gate.Pulse(ctx, listing.Ref())
		if err != nil {
			return err
		}
		if pulse.Ready && pulse.Queued == 0 && pulse.Failed == 0 {
			if err := l.p.Ledger.Archive(ctx, listing.Sale); err != nil {
				return err
			}
			l.p.Log.Info("archived", "sale", listing.ID)
		}
	}
	return nil
}

// Sweep removes an archived or deleted sale from Redis, and a deleted one's orders from Postgres.
func Sweep(ctx context.Context, p *service.Process, ref sale.Ref) error {
	if err := p.Ledger.Purge(ctx, ref); err != nil {
		return err
	}
	return p.Gate.Drop(ctx, ref)
}
