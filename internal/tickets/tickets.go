// Package tickets finds the order behind a ticket. That costs no SQL unless Redis lacks the record.
package tickets

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/batch"
	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
)

const (
	// Each process asks Postgres about at most this many tickets a second, so a crowd cannot get past the drain.
	fallbackRate    = 100
	fallbackTimeout = time.Second
	maxWaiting      = 100_000
)

var errNoOrder = sale.Refusef(sale.NotFound, "No order has this ticket.")

// Finder is one process's way to tickets.
type Finder struct {
	p        *service.Process
	keys     seal.Keys
	reads    *batch.Batcher[sale.Ref, *read]
	lists    *batch.Batcher[sale.Ref, *list]
	fallback *rate.Limiter
}

type read struct {
	ticket string
	record gate.Record
}

type list struct {
	shopper string
	records []gate.Record
	err     error
}

// NewFinder makes a Finder.
func NewFinder(p *service.Process, keys seal.Keys) *Finder {
	f := &Finder{p: p, keys: keys, fallback: rate.NewLimiter(fallbackRate, fallbackRate)}
	f.reads = batch.New(gate.MaxBatch, 2, f.read)
	f.lists = batch.New(gate.MaxBatch, 2, f.list)
	return f
}

// Find returns the ticket as a shopper sees it. It is not_found only if no order has it; in doubt it is unavailable.
func (f *Finder) Find(ctx context.Context, ticket string) (sale.Ticket, error) {
	named, ok := f.keys.OpenTicket(ticket)
	if !ok {
		return sale.Ticket{}, errNoOrder
	}
	listing, err := f.p.Catalog.SaleOf(named.SaleUID)
	if err != nil {
		return sale.Ticket{}, err
	}
	r := &read{ticket: ticket}
	if !listing.Archived && f.reads.Do(listing.Ref(), r, maxWaiting) && r.record.Version > 0 {
		return f.p.Catalog.Ticket(listing, &r.record), nil
	}

	orders, err := f.askPostgres(ctx, func(ctx context.Context) ([]sale.Order, error) { return f.p.Ledger.Outcomes(ctx, named.OrderID) })
	if err != nil {
		return sale.Ticket{}, err
	}
	if len(orders) > 0 {
		return f.p.Catalog.Ticket(listing, &gate.Record{Order: orders[0]}), nil
	}
	// It may yet be queued in Kafka, which only a whole Redis can rule out.
	if lacks, _ := f.p.Gate.Lacks(ctx, listing.Ref(), ticket); lacks || listing.Archived {
		return sale.Ticket{}, errNoOrder
	}
	return sale.Ticket{}, sale.Refuse(sale.Unavailable)
}

// Of returns a shopper's tickets in a sale, oldest first.
func (f *Finder) Of(ctx context.Context, listing *catalog.Listing, shopper string) ([]sale.Ticket, error) {
	tickets := []sale.Ticket{}
	if listing.Archived {
		orders, err := f.askPostgres(ctx, func(ctx context.Context) ([]sale.Order, error) {
			return f.p.Ledger.OutcomesOf(ctx, listing.Ref(), shopper)
		})
		for i := range orders {
			tickets = append(tickets, orders[i].Public())
		}
		return tickets, err
	}
	if !listing.Stock().Ready {
		return nil, sale.Refuse(sale.Unavailable)
	}
	l := &list{shopper: shopper}
	if !f.lists.Do(listing.Ref(), l, maxWaiting) {
		return nil, sale.Refuse(sale.Busy)
	}
	for i := range l.records {
		tickets = append(tickets, f.p.Catalog.Ticket(listing, &l.records[i]))
	}
	return tickets, l.err
}

func (f *Finder) askPostgres(ctx context.Context, ask func(context.Context) ([]sale.Order, error)) ([]sale.Order, error) {
	if !f.fallback.Allow() {
		return nil, sale.Refuse(sale.Unavailable)
	}
	ctx, cancel := context.WithTimeout(ctx, fallbackTimeout)
	defer cancel()
	return ask(ctx)
}

// read leaves the records empty if Redis fails, which sends their callers the slow way.
func (f *Finder) read(ref sale.Ref, reads []*read) {
	tickets := make([]string, len(reads))
	for i, r := range reads {
		tickets[i] = r.ticket
	}
	records, _ := f.p.Gate.Records(context.Background(), ref, tickets)
	for i := range records {
		reads[i].record = records[i]
	}
}

func (f *Finder) list(ref sale.Ref, lists []*list) {
	shoppers := make([]string, len(lists))
	for i, l := range lists {
		shoppers[i] = l.shopper
	}
	records, err := f.p.Gate.RecordsOf(context.Background(), ref, shoppers...)
	for i, l := range lists {
		if l.err = err; err == nil {
			l.records = records[i]
		}
	}
}
