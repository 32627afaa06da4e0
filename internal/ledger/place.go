package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// The constraints in schema/002_orders.sql that reject an order.
const (
	neverOversold = "never_oversold"
	purchaseLimit = "purchase_limit"
)

const (
	// A batch that Postgres refuses is tried again in this many parts.
	parts = 6
	// After such a batch, the next starts in parts of this size, as it would likely be refused whole too.
	warySize      = parts * parts * parts
	maxErrorBytes = 1000
)

// A trigger that returns NULL drops its row without an error. That order must fail, not pass for confirmed.
var errSkipped = &pq.Error{Code: "P0001", Message: "a trigger on orders skipped the row"}

// place gives every attempt its outcome. Postgres decides: what it lets into orders is confirmed.
func (l *Ledger) place(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	queued := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.Status != sale.Queued })
	if len(queued) > 0 {
		if _, err := tx.ExecContext(ctx, `SAVEPOINT placed`); err != nil {
			return err
		}
		size := len(queued)
		if l.wary.Load() {
			size = warySize
		}
		for part := range slices.Chunk(queued, size) {
			if err := isolate(ctx, tx, part); err != nil {
				return err
			}
		}
		l.wary.Store(slices.ContainsFunc(queued, func(a *attempt) bool { return a.Status != sale.Confirmed }))
	}
	return insertUnfilled(ctx, tx, slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.Status == sale.Confirmed }))
}

// isolate inserts the attempts, and narrows a refusal down to the ones at fault.
func isolate(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	err := insertOrders(ctx, tx, attempts)
	if err == nil {
		_, err = tx.ExecContext(ctx, `RELEASE placed; SAVEPOINT placed`)
		return err
	}
	refusal, ok := errors.AsType[*pq.Error](err)
	if !ok || !ordersFault(refusal) {
		return err
	}
	if _, err := tx.ExecContext(ctx, `ROLLBACK TO placed`); err != nil {
		return err
	}
	if len(attempts) == 1 {
		attempts[0].refuse(refusal)
		return nil
	}
	for part := range slices.Chunk(attempts, (len(attempts)+parts-1)/parts) {
		if err := isolate(ctx, tx, part); err != nil {
			return err
		}
	}
	return nil
}

// ordersFault is false for a server that is down, full, read-only, slow or wrongly set up: the batch then waits.
func ordersFault(err *pq.Error) bool {
	switch err.Code.Class() {
	case "08", "25", "26", "28", "3B", "3D", "3F", "40", "53", "55", "57", "58", "72", "F0", "XX":
		return false
	case "42", "0A":
		return err.Where != "" // raised inside a trigger
	}
	return !err.Fatal()
}

func (a *attempt) refuse(err *pq.Error) {
	switch err.Constraint {
	case purchaseLimit:
		a.settle(sale.Rejected, time.Now())
		a.Reason = string(sale.LimitReached)
	case neverOversold:
		a.settle(sale.Rejected, time.Now())
		if a.Reason = string(sale.SoldOut); a.Quantity > 1 {
			a.Reason = string(sale.NotEnoughStock)
		}
	default:
		a.fail(errors.New(err.Message))
	}
}

func (a *attempt) fail(err error) {
	a.settle(sale.Failed, time.Now())
	text := err.Error()
	a.problem = strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "?"), "\x00", "?")
}

func (a *attempt) settle(status sale.Status, at time.Time) {
	a.Status, a.Change, a.ChangedAt = status, string(status), at.UTC()
	a.Version++
}

// intentColumns and intentTypes go with intentArrays, as parameters 1 to 13.
const (
	intentColumns = `id, sale_id, sale_uid, ticket, variant, quantity, unit_price, currency, shopper_id, device_hash, address_hash, accepted_at, version`
	intentTypes   = `$1::uuid[], $2::text[], $3::bigint[], $4::text[], $5::text[], $6::integer[], $7::bigint[], $8::text[], $9::text[], $10::text[], $11::text[], $12::timestamptz[], $13::integer[]`
)

// intentArrays turns rows into columns. A parameter for each cell would hit Postgres's limit of 65,535.
func intentArrays(attempts []*attempt, versionStep int) []any {
	return []any{
		idArray(column(attempts, func(a *attempt) uuid.UUID { return a.OrderID })),
		texts(attempts, func(a *attempt) string { return a.Sale }),
		numbers(attempts, func(a *attempt) int64 { return a.SaleUID }),
		texts(attempts, func(a *attempt) string { return a.Ticket }),
		texts(attempts, func(a *attempt) string { return a.Variant }),
		numbers(attempts, func(a *attempt) int64 { return int64(a.Quantity) }),
		numbers(attempts, func(a *attempt) int64 { return a.UnitPrice }),
		texts(attempts, func(a *attempt) string { return a.Currency }),
		texts(attempts, func(a *attempt) string { return a.Shopper }),
		texts(attempts, func(a *attempt) string { return a.Device }),
		texts(attempts, func(a *attempt) string { return a.Address }),
		texts(attempts, func(a *attempt) string { return a.AcceptedAt.UTC().Format(time.RFC3339Nano) }),
		numbers(attempts, func(a *attempt) int64 { return int64(a.Version + versionStep) }),
	}
}

func insertOrders(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	var result struct {
		At       time.Time
		Inserted int
	}
	if err := tx.GetContext(ctx, &result, `
		WITH clock AS (SELECT clock_timestamp() AS at), inserted AS (
			INSERT INTO orders (`+intentColumns+`, created_at, changed_at, pay_by)
			SELECT `+intentColumns+`, at, at, at + nullif(pay_within, 0) * interval '1 millisecond'
			FROM clock, unnest(`+intentTypes+`, $14::bigint[]) AS intent (`+intentColumns+`, pay_within)
			RETURNING 1)
		SELECT at, (SELECT count(*) FROM inserted) AS inserted FROM clock`,
		append(intentArrays(attempts, 1), numbers(attempts, func(a *attempt) int64 { return a.payWithin.Milliseconds() }))...); err != nil {
		return err
	}
	if result.Inserted < len(attempts) {
		return errSkipped
	}
	for _, a := range attempts {
		a.settle(sale.Confirmed, result.At)
		if wait := a.payWithin.Truncate(time.Millisecond); wait > 0 {
			a.PayBy = new(a.ChangedAt.Add(wait))
		}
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
		SELECT `+intentColumns+`, status, reason, error, CASE WHEN status = 'failed' THEN raw ELSE '' END, version / 2, clock_timestamp()
		FROM unnest(`+intentTypes+`, $14::text[], $15::text[], $16::text[], $17::bytea[]) AS intent (`+intentColumns+`, status, reason, error, raw)`,
		append(intentArrays(attempts, 0),
			texts(attempts, func(a *attempt) string { return string(a.Status) }),
			texts(attempts, func(a *attempt) string { return a.Reason }),
			texts(attempts, func(a *attempt) string { return a.problem }),
			pq.ByteaArray(column(attempts, func(a *attempt) []byte { return a.raw })))...)
	return err
}

func column[R, T any](rows []R, field func(R) T) []T {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

func texts[R any](rows []R, field func(R) string) pq.StringArray { return column(rows, field) }

func numbers[R any](rows []R, field func(R) int64) pq.Int64Array { return column(rows, field) }

func idArray(ids []uuid.UUID) pq.StringArray { return texts(ids, uuid.UUID.String) }
