package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// intentColumns go with intentArrays, as parameters 1 to 13.
const intentColumns = `id, sale_id, sale_uid, ticket, variant, quantity, unit_price, currency, shopper_id, device_hash, address_hash, accepted_at, version`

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

// insertOrders confirms all of the attempts, or returns why Postgres refused them. The transaction goes on after that.
func insertOrders(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) (refused *pq.Error, err error) {
	var answer []byte
	if err := tx.GetContext(ctx, &answer, `SELECT insert_orders($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		append(intentArrays(attempts, 1), times(attempts, func(a *attempt) *time.Time { return a.PayBy }), attempts[0].at)...); err != nil {
		return nil, err
	}
	if answer != nil {
		err = json.Unmarshal(answer, &refused)
		return refused, err
	}
	for _, a := range attempts {
		a.settle(sale.Confirmed)
	}
	return nil, nil
}

func insertUnfilled(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	// Each attempt takes two versions: one to be queued, and one for its outcome.
	_, err := tx.ExecContext(ctx, `
		INSERT INTO unfilled (`+intentColumns+`, status, reason, error, raw, attempts, changed_at)
		SELECT `+intentColumns+`, status, reason, error, CASE WHEN status = 'failed' THEN raw ELSE '' END, version / 2, $18
		FROM unnest($1::uuid[], $2::text[], $3::bigint[], $4::text[], $5::text[], $6::bigint[], $7::bigint[], $8::text[], $9::text[],
			$10::text[], $11::text[], $12::timestamptz[], $13::bigint[], $14::text[], $15::text[], $16::text[], $17::bytea[])
			AS intent (`+intentColumns+`, status, reason, error, raw)`,
		append(intentArrays(attempts, 0),
			texts(attempts, func(a *attempt) string { return string(a.Status) }),
			texts(attempts, func(a *attempt) string { return a.Reason }),
			texts(attempts, (*attempt).problem),
			blobs(attempts, func(a *attempt) []byte { return a.raw }),
			attempts[0].at)...)
	return err
}
