package catalog

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

const (
	// What an uncapped drain is taken to write in a second, for estimates only.
	uncappedRate = 20_000
	// Quiet sales wait this long for each sale that there is, so up to a hundred are all read at every step.
	quietPerSale = RefreshEvery / 100
	quietAtMost  = time.Second
)

// Listing is a sale with its latest counts.
type Listing struct {
	*sale.Sale
	// SaltKey hashes devices and addresses.
	SaltKey *seal.Key
	// stock outlives the listing, which is replaced whenever the sale's terms change.
	stock *atomic.Pointer[Stock]
	// asked is set by a request, and cleared by Follow.
	asked atomic.Bool
}

// Stock is a sale's counts, with what every request would otherwise work out again.
type Stock struct {
	sale.Counts
	Left      sale.Units
	Unclaimed int
}

func newListing(s *sale.Sale, old *Listing) *Listing {
	l := &Listing{Sale: s, SaltKey: seal.NewKey(s.Salt), stock: new(atomic.Pointer[Stock])}
	if old != nil {
		l.stock = old.stock
	} else {
		l.stock.Store(&Stock{})
	}
	return l
}

// Stock returns the latest counts, which the caller must not change.
func (l *Listing) Stock() *Stock { return l.stock.Load() }

// State is what shoppers are told. A sale that Redis is not ready for counts as paused, never as full or sold out.
func (l *Listing) State(now time.Time) sale.State {
	state, stock := l.Schedule(now), l.Stock()
	switch {
	case state != sale.StateOpen:
		return state
	case !stock.Ready:
		return sale.StatePaused
	case stock.Unclaimed == 0:
		return sale.StateSoldOut
	}
	return state
}

// Fresh lists a sale with its counts as of now, or as last seen if Redis is down.
func (c *Catalog) Fresh(ctx context.Context, s *sale.Sale) *Listing {
	l := newListing(s, c.current.Load().byUID[s.UID])
	_ = c.read(ctx, []*Listing{l})
	return l
}

// Follow is Recount, but among many sales it looks at the quiet ones only now and then.
func (c *Catalog) Follow(ctx context.Context) error {
	live, now := c.Live(), time.Now()
	if now.Sub(c.followedAll) >= min(time.Duration(len(live))*quietPerSale, quietAtMost) {
		c.followedAll = now
		return c.recount(ctx, live, live)
	}
	return c.recount(ctx, live, slices.DeleteFunc(slices.Clone(live), func(l *Listing) bool { return l.quiet(now) }))
}

// quiet reports whether nobody asks for the sale, and old counts would turn nobody away who did.
func (l *Listing) quiet(now time.Time) bool {
	stock := l.Stock()
	return !l.asked.Swap(false) && stock.Ready && stock.Queued == 0 && l.State(now) != sale.StateSoldOut
}

func (l *Listing) ask() *Listing {
	if !l.asked.Load() { // a write by every request would pass the cache line from core to core
		l.asked.Store(true)
	}
	return l
}

// Recount reads from Redis the counts that changed.
func (c *Catalog) Recount(ctx context.Context) error {
	live := c.Live()
	return c.recount(ctx, live, live)
}

func (c *Catalog) recount(ctx context.Context, live, some []*Listing) error {
	changed, err := c.gate.Changed(ctx, refs(some))
	if err != nil {
		return err
	}
	var stale []*Listing
	for i, l := range some {
		if l.Stock().Changed != changed[i] {
			stale = append(stale, l)
		}
	}
	if err := c.read(ctx, stale); err != nil {
		return err
	}
	backlog := &backlog{bySale: map[int64]int{}}
	for _, l := range live {
		if queued := l.Stock().Queued; queued > 0 {
			backlog.total += queued
			backlog.bySale[l.UID] = queued
		}
	}
	c.backlog.Store(backlog)
	return nil
}

func (c *Catalog) read(ctx context.Context, listings []*Listing) error {
	if len(listings) == 0 {
		return nil
	}
	counts, err := c.gate.Counts(ctx, refs(listings)...)
	for i, now := range counts {
		stock := &Stock{Counts: now, Left: now.Remaining()}
		if !now.Ready {
			// Half-rebuilt counts would show stock that is not there.
			stock.Left = listings[i].Stock().Left
		}
		stock.Unclaimed = stock.Left.Total()
		listings[i].stock.Store(stock)
	}
	return err
}

func refs(listings []*Listing) []sale.Ref {
	all := make([]sale.Ref, len(listings))
	for i, l := range listings {
		all[i] = l.Ref()
	}
	return all
}

// backlog is the queued orders of all sales, as of one moment.
type backlog struct {
	total  int
	bySale map[int64]int
}

func (c *Catalog) queuedElsewhere(l *Listing) int {
	b := c.backlog.Load()
	return b.total - b.bySale[l.UID]
}

// Room is how many of the sale's orders may be queued, given max_backlog and what the other sales take of it.
func (c *Catalog) Room(l *Listing) int {
	return c.Rules().MaxBacklog - c.queuedElsewhere(l)
}

// Ticket shows a record to a shopper, with a place in the queue and an estimated wait while it is queued.
func (c *Catalog) Ticket(l *Listing, record *gate.Record) sale.Ticket {
	ticket, rules, stock := record.Public(), c.Rules(), l.Stock()
	if record.Status != sale.Queued {
		return ticket
	}
	ticket.Position = stock.Position(record.Seq)
	if rules.EstimatesEnabled {
		rate := float64(rules.DrainRate)
		if rate == 0 {
			rate = uncappedRate
		}
		// Sales share the drain, each by its part of the backlog.
		ahead := float64(ticket.Position) * (1 + float64(c.queuedElsewhere(l))/float64(max(stock.Queued, ticket.Position)))
		ticket.ETASeconds = int(math.Ceil(ahead / rate))
	}
	return ticket
}
