package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/sale"
)

// Delivery is one message of the intents topic, as it came and as it was read.
type Delivery struct {
	Raw    []byte
	Intent sale.Intent
	// Unreadable says why there is no Intent.
	Unreadable error
}

// Written is what one transaction did.
type Written struct {
	// Taken is how many of the deliveries, from the first on, are dealt with.
	Taken int
	// Outcomes counts the new outcomes by status. A duplicate has none.
	Outcomes map[sale.Status]int
	// Events is the outbox row with the state of every order among the deliveries.
	Events Outgoing
}

// attempt is an intent on its way to an outcome.
type attempt struct {
	sale.Order
	raw []byte
	// at is the time that the outcome will have.
	at time.Time
	// fault is why it cannot be an order, once that is known.
	fault error
}

// What to expect of the next batch, going by the last. Any gives the same outcomes, and the right one is the fastest.
const (
	expectNew      = iota // all are inserted in one statement, which fails if one of them is not new and fine
	expectRepeats         // their outcomes are looked up first
	expectRefusals        // they are also inserted in small parts, as the whole would be refused
)

// Inserting a repeat waits for whoever is changing its order, who may in turn wait for the sale's lock. Looking it up does not.
const impatient = `SET LOCAL lock_timeout = '100ms'`

var errUnknownSale = errors.New("this database has no such sale")

// Write waits for the drain's turn, then decides and stores as many of the deliveries as the pace allows,
// in one transaction. It may be called again with the same deliveries after any error.
func (l *Ledger) Write(ctx context.Context, deliveries []Delivery) (Written, error) {
	expect := l.expect.Load()
	w, err := l.write(ctx, deliveries, expect)
	if errors.Is(err, errUnexpected) {
		return l.write(ctx, deliveries, expectRepeats)
	}
	return w, err
}

func (l *Ledger) write(ctx context.Context, deliveries []Delivery, expect int32) (w Written, err error) {
	settings := ""
	if expect == expectNew {
		settings = impatient
	}
	err = l.inTurn(ctx, deliveries, settings, func(ctx context.Context, tx *sqlx.Tx, t *turn) (err error) {
		deliveries := deliveries[:min(len(deliveries), BatchSize(t.Rate))]
		attempts, repeats := attemptsOf(deliveries, t), []sale.Order(nil)
		if expect == expectNew {
			err = placeNew(ctx, tx, attempts)
		} else if attempts, repeats, err = sortOut(ctx, tx, attempts); err == nil {
			err = place(ctx, tx, attempts, expect)
		}
		if err != nil {
			return err
		}
		l.expect.Store(expectation(attempts, repeats))

		w = Written{Taken: len(deliveries), Outcomes: map[sale.Status]int{}}
		events := make([][]byte, 0, len(deliveries))
		for _, a := range attempts {
			if w.Outcomes[a.Status]++; a.Ticket != "" {
				events = append(events, a.Event())
			}
		}
		// A repeat may mean that someone missed the outcome, so it goes out again.
		for i := range repeats {
			if repeats[i].Ticket != "" {
				events = append(events, repeats[i].Event())
			}
		}
		w.Events, err = t.end(ctx, tx, len(attempts), events)
		return err
	})
	return w, err
}

// attemptsOf has each intent once, and none of a deleted sale.
func attemptsOf(deliveries []Delivery, t *turn) []*attempt {
	all, attempts := make([]attempt, len(deliveries)), make([]*attempt, 0, len(deliveries))
	seen := make(map[uuid.UUID]bool, len(deliveries))
	for i, d := range deliveries {
		a := &all[i]
		*a = attempt{Order: d.Intent.Queued(), raw: d.Raw, at: t.At.UTC(), fault: d.Unreadable}
		s, known := t.Sales[a.SaleUID]
		switch {
		case d.Unreadable != nil:
			// Its id comes from its bytes, so that a redelivery is still a duplicate.
			a.Intent = sale.Intent{OrderID: uuid.NewSHA1(uuid.Nil, d.Raw), AcceptedAt: a.at}
		case !known || s.ID != a.Sale:
			a.fault = errUnknownSale
		case s.Deleted:
			continue
		case s.PayWithin > 0:
			a.PayBy = new(a.at.Add(s.PayWithin.Std().Truncate(time.Millisecond)))
		}
		if !seen[a.OrderID] {
			seen[a.OrderID], attempts = true, append(attempts, a)
		}
	}
	return attempts
}

// sortOut parts the attempts that need an outcome from those that have one.
func sortOut(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) (fresh []*attempt, repeats []sale.Order, err error) {
	byID := make(map[uuid.UUID]*attempt, len(attempts))
	for _, a := range attempts {
		byID[a.OrderID] = a
	}
	// An order that an operator queued again is decided anew. Its row has its version,
	// and its buyer, who may have been erased since the message was written.
	var replayed []sale.Order
	ids := uuids(attempts, func(a *attempt) uuid.UUID { return a.OrderID })
	if err := tx.SelectContext(ctx, &replayed, `
		DELETE FROM unfilled WHERE id = ANY ($1) AND status = 'queued'
		RETURNING id, version, shopper_id, device_hash, address_hash`, ids); err != nil {
		return nil, nil, err
	}
	for _, o := range replayed {
		byID[o.OrderID].Version, byID[o.OrderID].Buyer = o.Version, o.Buyer
	}
	if err := tx.SelectContext(ctx, &repeats, selectOutcomes, ids); err != nil {
		return nil, nil, err
	}
	for _, o := range repeats {
		delete(byID, o.OrderID)
	}
	return slices.DeleteFunc(attempts, func(a *attempt) bool { return byID[a.OrderID] == nil }), repeats, nil
}

func expectation(attempts []*attempt, repeats []sale.Order) int32 {
	switch {
	case slices.ContainsFunc(attempts, func(a *attempt) bool { return a.Status != sale.Confirmed }):
		return expectRefusals
	case len(repeats) > 0 || slices.ContainsFunc(attempts, func(a *attempt) bool { return a.Version > 2 }):
		return expectRepeats
	}
	return expectNew
}
