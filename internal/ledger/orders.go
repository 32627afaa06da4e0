package ledger

import (
	"context"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// OrderFilter selects orders. A field that is left out matches all, but for Status:
// without one, the intents that were never confirmed are left out.
type OrderFilter struct {
	Sale    *sale.Sale
	Status  sale.Status
	Shopper string
	// After is the cursor: only later ids match.
	After uuid.UUID
}

// salesIn hops through a table's index by sale and shopper, from each sale to the next.
// That finds a shopper in all sales without another index for the drain to write.
func salesIn(table string) string {
	return `ANY (ARRAY(WITH RECURSIVE s (id) AS (
		SELECT min(sale_id) FROM ` + table + `
		UNION ALL SELECT (SELECT min(sale_id) FROM ` + table + ` WHERE sale_id > s.id) FROM s WHERE s.id IS NOT NULL) SELECT id FROM s))`
}

// query leaves out the sales that match hidden. Postgres plans it with the parameters in hand, and drops the unused tests.
func (f *OrderFilter) query(hidden string) (string, []any) {
	table, columns := "orders", orderColumns
	if f.Status == sale.Rejected || f.Status == sale.Failed {
		table, columns = "unfilled", unfilledColumns
	}
	var ref sale.Ref
	if f.Sale != nil {
		ref = f.Sale.Ref()
	}
	from := table
	if f.Shopper != "" {
		// OFFSET keeps the planner from walking all orders by id in the hope of meeting the shopper soon.
		from = `(SELECT * FROM ` + table + ` WHERE shopper_id = $5 AND sale_id = ` + salesIn(table) + ` OFFSET 0) AS theirs`
	}
	return `SELECT ` + columns + ` FROM ` + from + `
		WHERE id > $1 AND ($2 = '' OR sale_id = $2 AND sale_uid = $3) AND ($4 = '' OR status = $4) AND ($5 = '' OR shopper_id = $5)
			AND ticket <> '' AND sale_uid NOT IN (SELECT uid FROM sales WHERE ` + hidden + `)
		ORDER BY id`, []any{f.After, ref.ID, ref.UID, f.Status, f.Shopper}
}

// unfilledColumns are those of the table unfilled that make a sale.Order.
const unfilledColumns = intentColumns + `, status, status AS change, changed_at, reason`

// Orders returns the first orders that match, by id, which is the order in which their tokens were issued.
func (l *Ledger) Orders(ctx context.Context, filter *OrderFilter, limit int) (orders []sale.Order, err error) {
	query, args := filter.query(`deleted`)
	err = l.list(ctx, &orders, query+` LIMIT $6`, append(args, limit)...)
	return column(orders, inUTC), err
}

// Export passes all orders that match to visit, a page at a time and as of one moment. It leaves test sales out.
func (l *Ledger) Export(ctx context.Context, filter *OrderFilter, visit func([]sale.Order) error) error {
	query, args := filter.query(`deleted OR terms -> 'test' = 'true'`)
	return stream(ctx, l, func(orders []sale.Order) error {
		for i := range orders {
			orders[i] = inUTC(orders[i])
		}
		return visit(orders)
	}, query, args...)
}

// History returns the shopper's newest outcomes in all sales, newest first.
func (l *Ledger) History(ctx context.Context, shopper string, limit int) (orders []sale.Order, err error) {
	err = l.list(ctx, &orders, `
		SELECT * FROM outcomes WHERE id = ANY (ARRAY(
			SELECT id FROM orders WHERE shopper_id = $1 AND sale_id = `+salesIn("orders")+`
			UNION ALL SELECT id FROM unfilled WHERE shopper_id = $1 AND sale_id = `+salesIn("unfilled")+`))
		ORDER BY accepted_at DESC LIMIT $2`, shopper, limit)
	return column(orders, inUTC), err
}
