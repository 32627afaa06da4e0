package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// A trigger that returns NULL drops its row without an error. That order must fail, not pass for confirmed.
var errSkipped = &pq.Error{Code: "P0001", Message: "a trigger on orders skipped the row"}

// intentColumns and intentRows go with intentArrays, as parameters 1 to 13.
const (
	intentColumns = `id, sale_id, sale_uid, ticket, variant, quantity, unit_price, currency, shopper_id, device_hash, address_hash, accepted_at, version`
	intentRows    = `
		unnest($1::uuid[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[]), unnest($5::text[]),
		unnest($6::bigint[]), unnest($7::bigint[]), unnest($8::text[]), unnest($9::text[]), unnest($10::text[]),
		unnest($11::text[]), unnest($12::timestamptz[]), unnest($13::bigint[])`
)

func intentArrays(attempts []*attempt, versionStep int) []any {
	return []any{
		uuids(attempts, func(a *attempt) uuid.UUID { return a.OrderID }),
		texts(attempts, func(a *attempt) string { return a.Sale }),
		bigints(attempts, func(a *attempt) int64 { return a.SaleUID }),
		texts(attempts, func(a *attempt) string { return a.Ticket }),
		texts(attempts, func(a *attempt) string { return a.Variant }),
		bigints(attempts, func(a *attempt) int64 { return int64(a.Quantity) }),
		bigints(attempts, func(a *attempt) int64 { return a.UnitPrice }),
		texts(attempts, func(a *attempt) string { return a.Currency }),
		texts(attempts, func(a *attempt) string { return a.Shopper }),
		texts(attempts, func(a *attempt) string { return a.Device }),
		texts(attempts, func(a *attempt) string { return a.Address }),
		times(attempts, func(a *attempt) *time.Time { return &a.AcceptedAt }),
		bigints(attempts, func(a *attempt) int64 { return int64(a.Version + versionStep) }),
	}
}

// insertOrders confirms all of the attempts, or fails. It fails too if one has a fault, or an outcome already:
// by the primary key if that is an order, and by inserting nothing if it is in unfilled.
func insertOrders(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	if slices.ContainsFunc(attempts, func(a *attempt) bool { return a.fault != nil }) {
		return errSkipped
	}
	// The inner SELECT $1 keeps the planner from weighing each id.
	result, err := tx.ExecContext(ctx, `
		INSERT INTO orders (`+intentColumns+`, pay_by, created_at, changed_at)
		SELECT `+intentRows+`, unnest($14::timestamptz[]), $15, $15
		WHERE NOT EXISTS (SELECT FROM unfilled WHERE id = ANY ((SELECT $1)::uuid[]))`,
		append(intentArrays(attempts, 1), times(attempts, func(a *attempt) *time.Time { return a.PayBy }), attempts[0].at)...)
	if err != nil {
		return err
	}
	if inserted, _ := result.RowsAffected(); int(inserted) < len(attempts) {
		return errSkipped
	}
	for _, a := range attempts {
		a.settle(sale.Confirmed)
	}
	return nil
}

func insertUnfilled(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	// Each attempt takes two versions: one to be queued, and one for its outcome.
	_, err := tx.ExecContext(ctx, `
		INSERT INTO unfilled (`+intentColumns+`, status, reason, error, raw, attempts, changed_at)
		SELECT `+intentColumns+`, status, reason, error, CASE WHEN status = 'failed' THEN raw ELSE '' END, version / 2, $18
		FROM (SELECT `+intentRows+`, unnest($14::text[]), unnest($15::text[]), unnest($16::text[]), unnest($17::bytea[]))
			AS intent (`+intentColumns+`, status, reason, error, raw)`,
		append(intentArrays(attempts, 0),
			texts(attempts, func(a *attempt) string { return string(a.Status) }),
			texts(attempts, func(a *attempt) string { return a.Reason }),
			texts(attempts, (*attempt).problem),
			blobs(attempts, func(a *attempt) []byte { return a.raw }),
			attempts[0].at)...)
	return err
}
