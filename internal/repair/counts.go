package repair

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

const (
	// Counts differ for a moment whenever an event is on its way. A difference that stands still for this long is real.
	doubtFor = patience + time.Second
	// Of the sales that look right in the catalog, each round draws about this many to check in Redis.
	pulsesARound = 100
)

type doubt struct {
	redis    gate.Pulse
	postgres ledger.Totals
	mendAt   time.Time
	mends    int
}

// compareCounts is the net under everything else: whatever made Redis differ from Postgres, it is merged again.
func (l *Loops) compareCounts(ctx context.Context) error {
	totals, err := l.p.Ledger.Totals(ctx)
	if err != nil {
		return err
	}
	spans, err := l.p.Queue.Spans(ctx, queue.Consumers)
	drained := err == nil && spans.Lag() == 0
	doubts := map[int64]*doubt{}
	live := l.p.Catalog.Live()
	turns := max(1, len(live)/pulsesARound)
	if len(Closed(l.p)) > 0 {
		turns = 1 // one closed sale may mean a failover, which closes them all
	}
	for _, listing := range live {
		ref := listing.Ref()
		postgres, known := totals[ref.UID]
		if rand.N(turns) != 0 && l.doubts[ref.UID] == nil && agree(listing.Stock(), postgres) {
			continue
		}
		// This also closes a sale that was idle through a failover.
		redis, pulseErr := l.p.Gate.Pulse(ctx, ref)
		if pulseErr != nil || !known || !redis.Ready {
			err = errors.Join(err, pulseErr)
			continue
		}
		if redis.Stock != postgres.Stock {
			l.count("stock", 1)
			err = errors.Join(err, SyncStock(ctx, l.p, ref))
		}
		if redis.Sold == postgres.Sold && redis.Failed == postgres.Failed && (redis.Queued == 0 || !drained) {
			continue
		}
		d := l.doubts[ref.UID]
		if d == nil || d.redis != redis || d.postgres != postgres {
			d = &doubt{redis: redis, postgres: postgres, mendAt: time.Now().Add(doubtFor)}
		}
		if doubts[ref.UID] = d; time.Now().After(d.mendAt) {
			l.p.Log.Warn("Redis differs from Postgres; merging", "sale", ref.ID, "redis", redis, "postgres", postgres)
			l.count("merged", 1)
			err = errors.Join(err, Mend(ctx, l.p, ref))
			// What one merge did not cure, the next is unlikely to.
			d.mends++
			d.mendAt = time.Now().Add(doubtFor << min(d.mends, 8))
		}
	}
	l.doubts = doubts
	return err
}

func agree(redis *catalog.Stock, postgres ledger.Totals) bool {
	return redis.Queued == 0 && redis.Stock.Total() == postgres.Stock && redis.Sold.Total() == postgres.Sold && redis.Failed == postgres.Failed
}

// Mend does all that can be done for one sale: a rebuild, then claims that are in no queue, then the counters.
func Mend(ctx context.Context, p *service.Process, ref sale.Ref) error {
	start := time.Now()
	backlog, err := Rebuild(ctx, p, ref)
	if err != nil {
		return err
	}
	// With a backlog, a stray claim looks like one that waits. It shows once the backlog is gone.
	if backlog[ref.UID] == 0 {
		if err := p.Gate.Scan(ctx, ref, func(records []gate.Record) error {
			strays, err := applyDecided(ctx, p, slices.DeleteFunc(records, func(r gate.Record) bool {
				return r.Status != sale.Queued || start.Sub(r.AcceptedAt) < patience
			}))
			if err == nil && len(strays) > 0 {
				_, err = republish(ctx, p, strays)
			}
			return err
		}); err != nil {
			return err
		}
	}
	recount, err := p.Gate.Recount(ctx, ref)
	if err == nil && len(recount.Wrong) > 0 {
		err = p.Gate.Correct(ctx, recount)
	}
	if errors.Is(err, gate.ErrMoving) {
		return nil
	}
	return err
}
