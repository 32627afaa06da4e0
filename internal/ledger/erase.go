package ledger

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/sale"
)

// Erasure is what Erase did.
type Erasure struct {
	// StandIn is the id that the orders have now. It is random, so nothing leads from it to the shopper.
	StandIn string `json:"stand_in"`
	Orders  int    `json:"orders"`
}

// Erase gives the shopper's orders to a stand-in, and takes their id out of all else. It calls done with
// the new states after each transaction. After an error, a second call does the rest.
func (l *Ledger) Erase(ctx context.Context, who, shopper string, done func([]sale.Order, ...Outgoing)) (Erasure, error) {
	e := Erasure{StandIn: "erased-" + strings.ToLower(rand.Text())}
	for {
		var ids []uuid.UUID
		if err := l.list(ctx, &ids, `SELECT id FROM (
			SELECT id FROM orders WHERE shopper_id = $1 AND sale_id = `+salesIn("orders")+` OFFSET 0) AS theirs LIMIT $2`, shopper, pageSize); err != nil {
			return e, err
		}
		if len(ids) == 0 {
			break
		}
		amendments := column(ids, func(id uuid.UUID) *Amendment { return &Amendment{ID: id, Step: sale.Erase(shopper, e.StandIn)} })
		owed := l.Amend(ctx, amendments)
		for _, a := range amendments {
			if a.Err != nil {
				return e, a.Err
			}
		}
		e.Orders += len(ids)
		done(column(amendments, func(a *Amendment) sale.Order { return a.Order }), owed...)
	}

	var unfilled []sale.Order
	var owed Outgoing
	err := l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) (err error) {
		if unfilled, err = eraseUnfilled(ctx, tx, shopper, e.StandIn); err != nil {
			return err
		}
		e.Orders += len(unfilled)
		if owed, err = oweEvents(ctx, tx, unfilled); err != nil {
			return err
		}
		if err := eraseMentions(ctx, tx, shopper, e.StandIn); err != nil {
			return err
		}
		return logChange(ctx, tx, who, "shopper.erase", e.StandIn, nil, e)
	})
	if err == nil {
		done(unfilled, owed)
	}
	return e, err
}

// eraseUnfilled drops errors too, since a shop's trigger may have put anything in them.
func eraseUnfilled(ctx context.Context, tx *sqlx.Tx, shopper, standIn string) (orders []sale.Order, err error) {
	err = tx.SelectContext(ctx, &orders, `
		UPDATE unfilled SET shopper_id = $2, device_hash = '', address_hash = '', raw = '',
			error = CASE WHEN error = '' THEN '' ELSE '(erased)' END, version = version + 1, changed_at = clock_timestamp()
		WHERE shopper_id = $1 AND sale_id = `+salesIn("unfilled")+` RETURNING `+unfilledColumns, shopper, standIn)
	for i := range orders {
		orders[i] = inUTC(orders[i])
		orders[i].Change = sale.Erased
	}
	return orders, err
}

// eraseMentions deals with what names a shopper without being their order: unreadable messages, and the log of changes.
func eraseMentions(ctx context.Context, tx *sqlx.Tx, shopper, standIn string) error {
	_, err := tx.ExecContext(ctx, `
		WITH unreadable AS (
			UPDATE unfilled SET raw = '', error = '(erased)' WHERE sale_id = '' AND shopper_id = ''
				AND (position(convert_to(':' || $3, 'UTF8') IN raw) > 0 OR position(convert_to(': ' || $3, 'UTF8') IN raw) > 0)
		), searches AS (
			UPDATE changes SET before = before || '{"error": "(erased)"}' WHERE action LIKE 'failed.%' AND strpos(before ->> 'error', $1) > 0
		), block (theirs, nobodys) AS (
			SELECT jsonb_build_object('kind', 'shopper', 'value', $1::text), jsonb_build_object('value', $2::text, 'reason', '')
		)
		UPDATE changes SET
			before = CASE WHEN before @> theirs THEN before || nobodys ELSE before END,
			after = CASE WHEN after @> theirs THEN after || nobodys ELSE after END
		FROM block WHERE action LIKE 'block.%' AND (before @> theirs OR after @> theirs)`, shopper, standIn, asJSON(shopper))
	return err
}
