package ledger

import (
	"context"

	"github.com/sluice/sluice/internal/sale"
)

// Totals are a sale's figures in Postgres, over all variants.
type Totals struct{ Stock, Sold, Failed int }

// Totals returns the figures of every sale that is not archived, by UID.
func (l *Ledger) Totals(ctx context.Context) (map[int64]Totals, error) {
	var rows []struct {
		UID int64
		Totals
	}
	err := l.list(ctx, &rows, `
		SELECT uid, stock, sold, coalesce(failed, 0) AS failed FROM (
			SELECT uid, sum(units) AS stock, sum(sold) AS sold FROM stock JOIN sales ON uid = sale_uid
			WHERE NOT archived AND NOT deleted GROUP BY uid
		) AS stock LEFT JOIN (
			SELECT sale_uid AS uid, count(*) AS failed FROM unfilled WHERE `+isFailed+` GROUP BY sale_uid
		) AS failed USING (uid)`)
	totals := make(map[int64]Totals, len(rows))
	for _, row := range rows {
		totals[row.UID] = row.Totals
	}
	return totals, err
}

// Book is what Postgres holds of one variant: its stock, its count of sold units, and what its orders add up to.
type Book struct {
	Variant              string
	Units, Sold, Ordered int
}

const selectBooks = `
	SELECT variant, coalesce(units, 0) AS units, coalesce(sold, 0) AS sold, coalesce(ordered, 0) AS ordered
	FROM (SELECT * FROM stock WHERE sale_uid = $2) AS stock FULL JOIN (
		SELECT variant, sum(quantity) AS ordered FROM orders
		WHERE sale_id = $1 AND sale_uid = $2 AND status IN ('confirmed', 'paid') GROUP BY variant
	) AS orders USING (variant) ORDER BY variant`

// Books returns the sale's variants as of one moment.
func (l *Ledger) Books(ctx context.Context, ref sale.Ref) (books []Book, err error) {
	err = l.list(ctx, &books, selectBooks, ref.ID, ref.UID)
	return books, err
}

// OverLimit counts the shoppers, devices and addresses that hold more than the sale's limits allow.
func (l *Ledger) OverLimit(ctx context.Context, ref sale.Ref) (n int, err error) {
	err = l.get(ctx, &n, `
		SELECT count(*) FROM (
			SELECT FROM orders JOIN sales ON uid = sale_uid,
				LATERAL (VALUES (1, shopper_id, per_shopper), (2, device_hash, per_device), (3, address_hash, per_ip)) AS l (kind, holder, most)
			WHERE sale_id = $1 AND sale_uid = $2 AND status IN ('confirmed', 'paid') AND most > 0 AND holder <> ''
			GROUP BY kind, holder, most HAVING sum(quantity) > most
		) AS over_limit`, ref.ID, ref.UID)
	return n, err
}

// Statuses counts the sale's outcomes by status. It reads them all.
func (l *Ledger) Statuses(ctx context.Context, ref sale.Ref) (map[sale.Status]int, error) {
	var rows []struct {
		Status sale.Status
		Count  int
	}
	err := l.list(ctx, &rows, `SELECT status, count(*) FROM outcomes WHERE sale_id = $1 AND sale_uid = $2 GROUP BY status`, ref.ID, ref.UID)
	statuses := map[sale.Status]int{}
	for _, row := range rows {
		statuses[row.Status] = row.Count
	}
	return statuses, err
}

// NewerCount returns how many failed orders are messages that their consumer was too old to read.
func (l *Ledger) NewerCount(ctx context.Context) (count int, err error) {
	err = l.get(ctx, &count, `SELECT count(*) FROM unfilled WHERE `+isFailed+` AND ticket = '' AND strpos(error, $1) > 0`, sale.ErrNewerFormat.Error())
	return count, err
}
