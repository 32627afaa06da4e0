// Package catalog keeps the rules, the sales and their counts in memory, so that most requests need no network call.
// While a store is down, it goes on answering with what it last saw.
package catalog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
)

const (
	// RefreshEvery is how often Refresh and Follow should be called.
	RefreshEvery = 100 * time.Millisecond
	// A request for an unknown sale waits this long for a fresh look, and such looks are this far apart.
	missWait  = 500 * time.Millisecond
	missPause = 10 * time.Millisecond
)

// Catalog is one process's copy.
type Catalog struct {
	ledger *ledger.Ledger
	gate   *gate.Gate

	current atomic.Pointer[snapshot]
	backlog atomic.Pointer[backlog]

	refreshing sync.Mutex
	watchers   []func(*sale.Rules)
	misses     singleflight.Group
	// followedAll is when Follow, which has one caller, last looked at every sale.
	followedAll time.Time
}

// A snapshot is never changed, so readers need no lock.
type snapshot struct {
	revision int64
	rules    sale.Rules
	byID     map[string]*Listing
	byUID    map[int64]*Listing
}

// New makes a catalog that is empty until Refresh.
func New(l *ledger.Ledger, g *gate.Gate) *Catalog {
	c := &Catalog{ledger: l, gate: g}
	c.current.Store(&snapshot{rules: sale.DefaultRules(), byID: map[string]*Listing{}, byUID: map[int64]*Listing{}})
	c.backlog.Store(&backlog{})
	return c
}

// Rules returns the rules, which the caller must not change.
func (c *Catalog) Rules() *sale.Rules { return &c.current.Load().rules }

// Revision rises with each change of a rule, a sale or the blocklist.
func (c *Catalog) Revision() int64 { return c.current.Load().revision }

// OnRules calls watch with the rules now, and again after each change.
func (c *Catalog) OnRules(watch func(*sale.Rules)) {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	c.watchers = append(c.watchers, watch)
	watch(c.Rules())
}

// All returns every sale, in no set order.
func (c *Catalog) All() []*Listing { return slices.Collect(maps.Values(c.current.Load().byID)) }

// Live returns the sales that are not archived.
func (c *Catalog) Live() []*Listing {
	return slices.DeleteFunc(c.All(), func(l *Listing) bool { return l.Archived })
}

// Refresh reads from Postgres what changed.
func (c *Catalog) Refresh(ctx context.Context) error {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	old := c.current.Load()
	update, err := c.ledger.Since(ctx, old.revision)
	if err != nil || update == nil {
		return err
	}
	next := &snapshot{revision: update.Revision, rules: update.Rules, byID: map[string]*Listing{}, byUID: maps.Clone(old.byUID)}
	for _, ref := range update.Deleted {
		delete(next.byUID, ref.UID)
	}
	changed := make([]*Listing, len(update.Sales))
	for i, s := range update.Sales {
		changed[i] = newListing(s, old.byUID[s.UID])
		next.byUID[s.UID] = changed[i]
	}
	for _, l := range next.byUID {
		next.byID[l.ID] = l
	}
	// New terms should show with their stock. If Redis is down, Recount brings that later.
	_ = c.read(ctx, changed)
	// The watchers come first, so that a revision that shows is wholly in force.
	for _, watch := range c.watchers {
		watch(&next.rules)
	}
	c.current.Store(next)
	return nil
}

// Sale finds a sale by its id.
func (c *Catalog) Sale(id string) (*Listing, error) {
	if l := c.current.Load().byID[id]; l != nil {
		return l.ask(), nil
	}
	sure := sale.CheckID("sale", id) != nil || c.lookAgain()
	return found(c.current.Load().byID[id], sure, "There is no such sale.")
}

// SaleOf finds the sale that a signed ticket names.
func (c *Catalog) SaleOf(uid int64) (*Listing, error) {
	if l := c.current.Load().byUID[uid]; l != nil {
		return l.ask(), nil
	}
	sure := c.lookAgain()
	return found(c.current.Load().byUID[uid], sure, "The ticket's sale was deleted.")
}

// found calls a missing sale not_found only if Postgres just said so.
func found(l *Listing, sure bool, missing string) (*Listing, error) {
	switch {
	case l != nil:
		return l.ask(), nil
	case sure:
		return nil, sale.Refusef(sale.NotFound, "%s", missing)
	}
	return nil, sale.Refuse(sale.Unavailable)
}

// lookAgain lets a sale be used the moment it is made. However many ask, Postgres sees one query each missPause.
func (c *Catalog) lookAgain() (sure bool) {
	if !c.ledger.Breaker().Closed() {
		return false
	}
	looked := c.misses.DoChan("", func() (any, error) {
		time.Sleep(missPause)
		c.misses.Forget("") // whoever comes from now on needs a later look than this
		return nil, c.Refresh(context.Background())
	})
	select {
	case result := <-looked:
		return result.Err == nil
	case <-time.After(missWait):
		return false
	}
}
