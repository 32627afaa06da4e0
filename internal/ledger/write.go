package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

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
	raw       []byte
	payWithin time.Duration
	problem   string
}

var errUnknownSale = errors.New("this database has no such sale")

// Write waits for the drain's turn, then decides and stores as many of the deliveries as the pace allows,
// in one transaction. It may be called again with the same deliveries after any error.
func (l *Ledger) Write(ctx context.Context, deliveries []Delivery) (w Written, err error) {
	err = l.transactWith(ctx, byIndex, func(ctx context.Context, tx *sqlx.Tx) error {
		rate, err := takeTurn(ctx, tx)
		if err != nil {
			return err
		}
		deliveries = deliveries[:min(len(deliveries), BatchSize(rate))]
		attempts, decided, err := sortOut(ctx, tx, deliveries)
		if err != nil {
			return err
		}
		if err := l.place(ctx, tx, attempts); err != nil {
			return err
		}
		w = Written{Taken: len(deliveries), Outcomes: map[sale.Status]int{}}
		events := make([][]byte, 0, len(deliveries))
		for _, a := range attempts {
			w.Outcomes[a.Status]++
			if a.Ticket != "" {
				events = append(events, a.Event())
			}
		}
		// A duplicate may mean that someone missed the outcome, so it goes out again.
		for i := range decided {
			events = append(events, decided[i].Event())
		}
		if w.Events, err = owe(ctx, tx, sale.Events, events); err != nil {
			return err
		}
		return endTurn(ctx, tx, len(attempts), rate)
	})
	return w, err
}

// sortOut locks the deliveries' sales, and parts the intents that need an outcome from those that have one.
func sortOut(ctx context.Context, tx *sqlx.Tx, deliveries []Delivery) (attempts []*attempt, decided []sale.Order, err error) {
	fresh := make(map[uuid.UUID]*attempt, len(deliveries))
	all, ids := make([]attempt, 0, len(deliveries)), make([]uuid.UUID, 0, len(deliveries))
	for _, d := range deliveries {
		a := attempt{Order: d.Intent.Queued(), raw: d.Raw}
		if d.Unreadable != nil {
			// Its id comes from its bytes, so that a redelivery is still a duplicate.
			a.Intent = sale.Intent{OrderID: uuid.NewSHA1(uuid.Nil, d.Raw), AcceptedAt: time.Now()}
			a.fail(d.Unreadable)
		}
		if fresh[a.OrderID] == nil {
			all, ids = append(all, a), append(ids, a.OrderID)
			fresh[a.OrderID] = &all[len(all)-1]
		}
	}
	sales, err := lockSales(ctx, tx, all)
	if err != nil {
		return nil, nil, err
	}
	asked := idArray(ids)
	if err := takeReplayed(ctx, tx, asked, fresh); err != nil {
		return nil, nil, err
	}
	var known []sale.Order
	if err := tx.SelectContext(ctx, &known, selectOutcomes, asked); err != nil {
		return nil, nil, err
	}
	for _, o := range known {
		delete(fresh, o.OrderID)
		if o.Ticket != "" {
			decided = append(decided, o)
		}
	}
	for i := range all {
		a := &all[i]
		s, ok := sales[a.Ref()]
		if fresh[a.OrderID] == nil || s.Deleted {
			continue
		}
		if !ok && a.Status == sale.Queued {
			a.fail(errUnknownSale)
		}
		a.payWithin = s.PayWithin.Std()
		attempts = append(attempts, a)
	}
	return attempts, decided, nil
}

// takeReplayed removes the rows of orders that an operator queued again, so that they are decided anew.
// The row has the order's version, and its buyer, who may have been erased since the message was written.
func takeReplayed(ctx context.Context, tx *sqlx.Tx, ids pq.StringArray, attempts map[uuid.UUID]*attempt) error {
	var rows []struct {
		ID      uuid.UUID
		Version int
		sale.Buyer
	}
	err := tx.SelectContext(ctx, &rows, `
		DELETE FROM unfilled WHERE id = ANY ($1) AND status = 'queued' RETURNING id, version, shopper_id, device_hash, address_hash`, ids)
	for _, row := range rows {
		attempts[row.ID].Version, attempts[row.ID].Buyer = row.Version, row.Buyer
	}
	return err
}

type lockedSale struct {
	Deleted   bool
	PayWithin sale.Duration
}

// lockSales makes this the only writer of the sales, so that two deliveries of an intent cannot both look new.
func lockSales(ctx context.Context, tx *sqlx.Tx, attempts []attempt) (map[sale.Ref]lockedSale, error) {
	var uids pq.Int64Array
	for i := range attempts {
		if uid := attempts[i].SaleUID; len(uids) == 0 || uids[len(uids)-1] != uid {
			uids = append(uids, uid)
		}
	}
	var rows []struct {
		sale.Ref
		Deleted   bool
		PayWithin []byte `db:"pay_within"`
	}
	if err := tx.SelectContext(ctx, &rows, `
		SELECT id, uid, deleted, terms ->> 'pay_within' AS pay_within FROM sales
		WHERE uid = ANY ($1) ORDER BY uid FOR NO KEY UPDATE`, uids); err != nil {
		return nil, err
	}
	sales := make(map[sale.Ref]lockedSale, len(rows))
	for _, row := range rows {
		s := lockedSale{Deleted: row.Deleted}
		if err := s.PayWithin.UnmarshalText(row.PayWithin); err != nil {
			return nil, err
		}
		sales[row.Ref] = s
	}
	return sales, nil
}
