package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// reopen rebuilds the sales that Redis has lost, or holds from before a failover.
func (l *Loops) reopen(ctx context.Context) error {
	closed := Closed(l.p)
	if len(closed) == 0 {
		return nil
	}
	start := time.Now()
	if _, err := Rebuild(ctx, l.p, closed...); err != nil {
		return err
	}
	l.count("rebuilt", len(closed))
	l.p.Log.Info("rebuilt Redis", "sales", len(closed), "took", time.Since(start).Round(time.Millisecond).String())
	return l.p.Catalog.Recount(ctx)
}

// Closed returns the sales that wait for a rebuild.
func Closed(p *service.Process) (closed []sale.Ref) {
	for _, listing := range p.Catalog.Live() {
		if !listing.Stock().Ready {
			closed = append(closed, listing.Ref())
		}
	}
	return closed
}

// Rebuild merges into Redis all that Kafka and Postgres hold of the sales, deleting nothing, and opens them.
// A closed one stays so while there are intents that only a newer Sluice can read, since their units would be sold again.
// It returns, by sale UID, how many intents it met in the backlog.
func Rebuild(ctx context.Context, p *service.Process, refs ...sale.Ref) (backlog map[int64]int, err error) {
	rebuilds, backlog, settled := make([]gate.Rebuild, len(refs)), map[int64]int{}, time.Now()
	for i, ref := range refs {
		if rebuilds[i], err = p.Gate.Begin(ctx, ref); err != nil {
			return nil, err
		}
		backlog[ref.UID] = 0
		if !rebuilds[i].Open {
			// Claims that Redis lost may still be on their way to Kafka.
			settled = time.Now().Add(queue.PublishTimeout)
		}
	}
	// Offsets come first. An intent before them is in Postgres by now, and one after them is in the scan.
	spans, err := p.Queue.Spans(ctx, queue.Consumers)
	if err != nil {
		return nil, err
	}
	newerFailed, err := p.Ledger.NewerCount(ctx)
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		if err := errors.Join(mergeOutcomes(ctx, p, ref), SyncStock(ctx, p, ref)); err != nil {
			return nil, err
		}
	}
	if err := retry.Sleep(ctx, time.Until(settled)); err != nil {
		return nil, err
	}
	newerQueued, err := scanBacklog(ctx, p, spans, func(intents []sale.Intent) error {
		var queued []sale.Order
		for i := range intents {
			if _, wanted := backlog[intents[i].SaleUID]; wanted {
				backlog[intents[i].SaleUID]++
				queued = append(queued, intents[i].Queued())
			}
		}
		_, err := p.Gate.Apply(ctx, queued)
		return err
	})
	if err != nil {
		return nil, err
	}
	if newer := newerFailed + newerQueued; newer > 0 && slices.ContainsFunc(rebuilds, func(r gate.Rebuild) bool { return !r.Open }) {
		return nil, fmt.Errorf("%d intents are %w, and then replay or discard those in `sluice failed list`", newer, sale.ErrNewerFormat)
	}
	for _, rebuild := range rebuilds {
		err = errors.Join(err, p.Gate.Finish(ctx, rebuild))
	}
	return backlog, err
}

func mergeOutcomes(ctx context.Context, p *service.Process, ref sale.Ref) error {
	return p.Ledger.Scan(ctx, ref, func(orders []sale.Order) error {
		_, err := p.Gate.Apply(ctx, orders)
		return err
	})
}

// scanBacklog visits the readable intents from the offsets committed in since up to the present ends.
// It returns how many it passed over for being of a newer format.
func scanBacklog(ctx context.Context, p *service.Process, since queue.Spans, visit func([]sale.Intent) error) (newer int, err error) {
	spans, err := p.Queue.Spans(ctx, queue.Consumers)
	if err != nil {
		return 0, err
	}
	for i := range spans {
		if spans[i].Committed = spans[i].First; i < len(since) {
			spans[i].Committed = max(spans[i].First, since[i].Committed)
		}
	}
	err = p.Queue.Scan(ctx, sale.Intents, spans, func(messages []queue.Message) error {
		intents := make([]sale.Intent, 0, len(messages))
		for _, m := range messages {
			if intent, err := sale.ParseIntent(m.Value); err == nil {
				intents = append(intents, intent)
			} else if errors.Is(err, sale.ErrNewerFormat) {
				newer++
			}
		}
		return visit(intents)
	})
	return newer, err
}

// SyncStock gives Redis the stock that Postgres has.
func SyncStock(ctx context.Context, p *service.Process, ref sale.Ref) error {
	err := p.Ledger.WithSale(ctx, ref.ID, p.Gate.SetStock)
	if sale.CodeOf(err) == sale.NotFound {
		return nil // deleted meanwhile
	}
	return err
}
