package webhook

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
)

// progress is how far a sender has got. Requests end in any order, so a partition's offset is
// that of its oldest open one. A failed delivery is saved in the same step that moves past it.
type progress struct {
	ledger *ledger.Ledger
	id     string
	pace   *pace
	saving sync.Mutex

	mu      sync.Mutex
	next    []int64
	open    map[sale.Place]struct{}
	unsaved map[string]*ledger.WebhookDelivery
	changed bool
}

func newProgress(l *ledger.Ledger, e *ledger.Endpoint, pace *pace) *progress {
	return &progress{
		ledger: l, id: e.ID, pace: pace, next: slices.Clone(e.Offsets),
		open: map[sale.Place]struct{}{}, unsaved: map[string]*ledger.WebhookDelivery{},
	}
}

// skip moves past an event that is not to be sent.
func (p *progress) skip(at sale.Place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pass(at)
}

// begin notes that an event's first attempt is under way.
func (p *progress) begin(at sale.Place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pass(at)
	p.open[at] = struct{}{}
}

func (p *progress) pass(at sale.Place) {
	for len(p.next) <= at.Partition {
		p.next = append(p.next, 0)
	}
	p.next[at.Partition], p.changed = at.Offset+1, true
}

// finish ends what begin began.
func (p *progress) finish(at sale.Place, d *ledger.WebhookDelivery) {
	if d.Error != "" {
		p.keep(d)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, at)
	p.changed = true
}

// keep notes an attempt that Postgres must hear of.
func (p *progress) keep(d *ledger.WebhookDelivery) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unsaved[d.Order.EventID()], p.changed = d, true
}

func (p *progress) offsets() []int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	offsets := slices.Clone(p.next)
	for at := range p.open {
		offsets[at.Partition] = min(offsets[at.Partition], at.Offset)
	}
	return offsets
}

func (p *progress) save(ctx context.Context) error {
	p.saving.Lock()
	defer p.saving.Unlock()
	p.mu.Lock()
	changed := p.changed
	p.changed = false
	p.mu.Unlock()
	if !changed {
		return nil
	}

	// The offsets are read first, so every failure that they have passed is among the deliveries.
	now := ledger.Progress{Offsets: p.offsets()}
	now.BreakerOpen, now.Quiet = p.pace.state()
	p.mu.Lock()
	attempted := maps.Clone(p.unsaved)
	p.mu.Unlock()
	err := p.ledger.SaveProgress(ctx, p.id, now, slices.Collect(maps.Values(attempted)))

	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.changed = true
		return err
	}
	maps.DeleteFunc(p.unsaved, func(id string, d *ledger.WebhookDelivery) bool { return attempted[id] == d })
	return nil
}
