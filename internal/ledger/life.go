package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// orderColumns are those of the table orders that make a sale.Order.
const orderColumns = intentColumns + `, status, change, changed_at, pay_by, payment_ref`

// Amendment is a step that one order is to take, and then what came of it.
type Amendment struct {
	ID   uuid.UUID
	Step sale.Step
	// Who, if set, puts the change in the log of changes, unless the order is of a test sale.
	Who string

	Order   sale.Order
	Changed bool
	Err     error
}

// Amend takes the steps in one transaction, in the order given, and returns the events that it owes.
func (l *Ledger) Amend(ctx context.Context, amendments []*Amendment) []Outgoing {
	return l.amend(ctx, amendments, "")
}

// amend narrows a refusal by a shop's own trigger or constraint down to the order at fault.
func (l *Ledger) amend(ctx context.Context, amendments []*Amendment, waiting string) []Outgoing {
	var owed Outgoing
	err := l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) (err error) {
		owed, err = takeSteps(ctx, tx, amendments, waiting)
		return err
	})
	if err == nil {
		return []Outgoing{owed}
	}
	if refused := pq.As(err); refused != nil && ordersFault(refused) && len(amendments) > 1 {
		half := len(amendments) / 2
		return append(l.amend(ctx, amendments[:half], waiting), l.amend(ctx, amendments[half:], waiting)...)
	}
	for _, a := range amendments {
		a.Changed, a.Err = false, err
	}
	return nil
}

// takeSteps locks the pauses, then orders by id, and last, in the trigger, their sales. The drain locks only sales.
func takeSteps(ctx context.Context, tx *sqlx.Tx, amendments []*Amendment, waiting string) (Outgoing, error) {
	if _, err := tx.ExecContext(ctx, `LOCK TABLE expiry_pauses IN ROW SHARE MODE`); err != nil {
		return Outgoing{}, err
	}
	var rows []sale.Order
	if err := tx.SelectContext(ctx, &rows, `SELECT `+orderColumns+` FROM orders WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE `+waiting,
		uuids(amendments, func(a *Amendment) uuid.UUID { return a.ID })); err != nil {
		return Outgoing{}, err
	}
	clock, err := readPayClock(ctx, tx, rows)
	if err != nil {
		return Outgoing{}, err
	}
	orders := make(map[uuid.UUID]sale.Order, len(rows))
	for _, o := range rows {
		orders[o.OrderID] = inUTC(o)
	}
	var events []sale.Order
	var log []orderChange
	for _, a := range amendments {
		o, found := orders[a.ID]
		if !found {
			a.Err = noOrder(a.ID)
			continue
		}
		a.Order = o
		a.Err = a.Step(&a.Order, clock)
		if a.Changed = a.Order.Version > o.Version; a.Changed {
			orders[a.ID], events = a.Order, append(events, a.Order)
		}
		if a.Changed && a.Who != "" {
			log = append(log, changeOf(a.Who, &o, &a.Order))
		}
	}
	var changed []sale.Order
	for _, before := range rows {
		if after := orders[before.OrderID]; after.Version > before.Version {
			changed = append(changed, after)
		}
	}
	if err := updateOrders(ctx, tx, changed, clock.Now); err != nil {
		return Outgoing{}, err
	}
	if err := logOrderChanges(ctx, tx, log); err != nil {
		return Outgoing{}, err
	}
	return oweEvents(ctx, tx, events)
}

// readPayClock reads the time, and the pauses that any of the orders may have lost time to.
func readPayClock(ctx context.Context, tx *sqlx.Tx, orders []sale.Order) (*sale.PayClock, error) {
	var oldest *time.Time
	for i := range orders {
		if oldest == nil || orders[i].ChangedAt.Before(*oldest) {
			oldest = &orders[i].ChangedAt
		}
	}
	var row struct {
		Now    time.Time
		Pauses []byte
	}
	if err := tx.GetContext(ctx, &row, `
		SELECT clock_timestamp() AS now, coalesce(jsonb_agg(expiry_pauses ORDER BY began_at), '[]') AS pauses
		FROM expiry_pauses WHERE ended_at IS NULL OR ended_at > $1`, oldest); err != nil {
		return nil, err
	}
	clock := &sale.PayClock{Now: row.Now.UTC()}
	return clock, json.Unmarshal(row.Pauses, &clock.Pauses)
}

func updateOrders(ctx context.Context, tx *sqlx.Tx, orders []sale.Order, now time.Time) error {
	if len(orders) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE orders SET status = n.status, version = n.version, change = n.change, changed_at = $10,
			pay_by = n.pay_by, payment_ref = n.payment_ref,
			shopper_id = n.shopper_id, device_hash = n.device_hash, address_hash = n.address_hash
		FROM unnest($1::uuid[], $2::text[], $3::bigint[], $4::text[], $5::timestamptz[], $6::text[], $7::text[], $8::text[], $9::text[])
			AS n (id, status, version, change, pay_by, payment_ref, shopper_id, device_hash, address_hash)
		WHERE orders.id = n.id AND orders.id = ANY ($1)`,
		uuids(orders, func(o sale.Order) uuid.UUID { return o.OrderID }),
		texts(orders, func(o sale.Order) string { return string(o.Status) }),
		bigints(orders, func(o sale.Order) int64 { return int64(o.Version) }),
		texts(orders, func(o sale.Order) string { return o.Change }),
		times(orders, func(o sale.Order) *time.Time { return o.PayBy }),
		texts(orders, func(o sale.Order) string { return o.PaymentRef }),
		texts(orders, func(o sale.Order) string { return o.Shopper }),
		texts(orders, func(o sale.Order) string { return o.Device }),
		texts(orders, func(o sale.Order) string { return o.Address }),
		now)
	return err
}

// Order returns an order that Postgres has decided, or the refusal not_found.
func (l *Ledger) Order(ctx context.Context, id uuid.UUID) (o sale.Order, err error) {
	if err = l.get(ctx, &o, `SELECT * FROM outcomes WHERE id = $1`, id); errors.Is(err, sql.ErrNoRows) {
		err = noOrder(id)
	}
	return inUTC(o), err
}

func noOrder(id uuid.UUID) error {
	return sale.Refusef(sale.NotFound, "There is no order %s, or it is still queued.", id)
}

// inUTC undoes the database's time zone.
func inUTC(o sale.Order) sale.Order {
	if o.AcceptedAt, o.ChangedAt = o.AcceptedAt.UTC(), o.ChangedAt.UTC(); o.PayBy != nil {
		o.PayBy = new(o.PayBy.UTC())
	}
	return o
}
