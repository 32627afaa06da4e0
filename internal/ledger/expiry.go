package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// A batch keeps the drain off its sales only from its update to its commit.
const expiryBatch = 1000

// Lapsed is what one batch of Expire or Repay did.
type Lapsed struct {
	// Changes counts the orders that were expired and extended.
	Changes map[string]int
	Events  []Outgoing
}

// Expire goes once through the orders that are past their deadline, and calls done after each batch.
func (l *Ledger) Expire(ctx context.Context, done func(Lapsed)) error {
	return l.keepTime(ctx, done, `pay_by <= now()`)
}

// Repay goes once through the orders that lost time to a pause that is over, and moves their deadlines.
// That only makes the new deadlines known early: an order that it misses gets its time from Expire.
func (l *Ledger) Repay(ctx context.Context, done func(Lapsed)) error {
	var ended *time.Time
	if err := l.get(ctx, &ended, `SELECT max(ended_at) FROM expiry_pauses WHERE NOT repaid`); err != nil || ended == nil {
		return err
	}
	if err := l.keepTime(ctx, done, `changed_at < $4`, ended); err != nil {
		return err
	}
	return l.exec(ctx, `UPDATE expiry_pauses SET repaid = true WHERE NOT repaid AND ended_at <= $1`, ended)
}

// keepTime walks the unpaid orders that match, by deadline. One that Postgres refuses to change holds up no other.
func (l *Ledger) keepTime(ctx context.Context, done func(Lapsed), match string, args ...any) (refused error) {
	type place struct {
		PayBy time.Time `db:"pay_by"`
		ID    uuid.UUID
	}
	for after := (place{}); ; {
		var due []place
		if err := l.list(ctx, &due, `
			SELECT pay_by, id FROM orders
			WHERE status = 'confirmed' AND pay_by >= $1 AND (pay_by > $1 OR id > $2) AND `+match+`
				AND NOT EXISTS (SELECT FROM expiry_pauses WHERE ended_at IS NULL)
			ORDER BY pay_by, id LIMIT $3`, append([]any{after.PayBy, after.ID, expiryBatch}, args...)...); err != nil {
			return err
		}
		if len(due) == 0 {
			return refused
		}
		amendments := column(due, func(p place) *Amendment { return &Amendment{ID: p.ID, Step: sale.KeepTime} })
		// An order that is locked is being paid, or the shop holds it. The next walk looks again.
		lapsed := Lapsed{Changes: map[string]int{}, Events: l.amend(ctx, amendments, "SKIP LOCKED")}
		for _, a := range amendments {
			if a.Changed {
				lapsed.Changes[a.Order.Change]++
			} else if a.Err != nil && sale.CodeOf(a.Err) == "" {
				refused = fmt.Errorf("order %s: %w", a.ID, a.Err)
			}
		}
		if done(lapsed); len(due) < expiryBatch {
			return refused
		}
		after = due[len(due)-1]
	}
}
