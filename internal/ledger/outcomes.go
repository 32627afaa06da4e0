package ledger

import (
	"context"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

const (
	selectOutcomes = `SELECT * FROM outcomes WHERE id = ANY ($1)`
	pageSize       = 1000
)

// Outcomes returns the state of each of the orders that Postgres has decided, in no set order.
func (l *Ledger) Outcomes(ctx context.Context, ids ...uuid.UUID) (orders []sale.Order, err error) {
	err = l.list(ctx, &orders, selectOutcomes, idArray(ids))
	return orders, err
}

// OutcomesOf returns the shopper's hundred newest outcomes in a sale, oldest first.
func (l *Ledger) OutcomesOf(ctx context.Context, ref sale.Ref, shopper string) (orders []sale.Order, err error) {
	err = l.list(ctx, &orders, `
		SELECT * FROM (
			SELECT * FROM outcomes WHERE sale_id = $1 AND sale_uid = $2 AND shopper_id = $3 ORDER BY accepted_at DESC LIMIT 100
		) AS newest ORDER BY accepted_at`, ref.ID, ref.UID, shopper)
	return orders, err
}

// Scan passes the sale's outcomes as of one moment to visit, a page at a time. It must not keep the slice.
func (l *Ledger) Scan(ctx context.Context, ref sale.Ref, visit func([]sale.Order) error) error {
	return stream(ctx, l, visit, `SELECT * FROM outcomes WHERE sale_id = $1 AND sale_uid = $2`, ref.ID, ref.UID)
}

// ScanStored is Scan with the time of each write.
func (l *Ledger) ScanStored(ctx context.Context, ref sale.Ref, visit func([]sale.StoredOutcome) error) error {
	return stream(ctx, l, visit, `
		SELECT id, shopper_id, variant, quantity, status, '' AS reason, created_at FROM orders WHERE sale_id = $1 AND sale_uid = $2
		UNION ALL
		SELECT id, shopper_id, variant, quantity, status, reason, changed_at FROM unfilled WHERE sale_id = $1 AND sale_uid = $2`,
		ref.ID, ref.UID)
}

// stream reads a result of any size in constant memory. Only the socket's timeout bounds it.
func stream[T any](ctx context.Context, l *Ledger, visit func([]T) error, query string, args ...any) error {
	rows, err := l.db.QueryxContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	page := make([]T, 0, pageSize)
	for rows.Next() {
		var row T
		if err := rows.StructScan(&row); err != nil {
			return err
		}
		if page = append(page, row); len(page) == pageSize {
			if err := visit(page); err != nil {
				return err
			}
			page = page[:0]
		}
	}
	if err := rows.Err(); err != nil || len(page) == 0 {
		return err
	}
	return visit(page)
}
