package ledger

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/sale"
)

// isFailed names the reason too, since the index does.
const isFailed = `status = 'failed' AND reason = ''`

// matchFailed takes the parameters of filterArgs.
const matchFailed = `
	` + isFailed + ` AND id > $1
	AND ($2 = '' OR sale_id = $2)
	AND (cardinality($3::uuid[]) = 0 OR id = ANY ($3))
	AND CASE WHEN $7 THEN error = $4 ELSE $4 = '' OR strpos(lower(error), lower($4)) > 0 END
	AND changed_at >= coalesce($5::timestamptz, '-infinity') AND changed_at < coalesce($6::timestamptz, 'infinity') `

func filterArgs(f *sale.FailedFilter, more ...any) []any {
	return append([]any{f.After, f.Sale, idArray(f.IDs), f.Error, f.Since, f.Until, f.Exact}, more...)
}

// Failed returns the first failed orders that match, by id.
func (l *Ledger) Failed(ctx context.Context, filter *sale.FailedFilter, limit int) (failed []sale.FailedOrder, err error) {
	failed = []sale.FailedOrder{}
	err = l.list(ctx, &failed, `
		SELECT id, sale_id, shopper_id, variant, quantity, error, attempts, changed_at, raw
		FROM unfilled WHERE`+matchFailed+`ORDER BY id LIMIT $8`, filterArgs(filter, limit)...)
	return failed, err
}

// FailedGroups counts the failed orders that match: in all, and for the hundred commonest pairs of sale and error.
func (l *Ledger) FailedGroups(ctx context.Context, filter *sale.FailedFilter) (summary sale.FailedSummary, err error) {
	var rows []struct {
		sale.FailedGroup
		Total int
		Until time.Time
	}
	err = l.list(ctx, &rows, `
		SELECT sale_id, error, count(*), min(changed_at) AS first, max(changed_at) AS last, sum(count(*)) OVER () AS total,
			max(max(changed_at)) OVER () + interval '1 microsecond' AS until
		FROM unfilled WHERE`+matchFailed+`GROUP BY sale_id, error ORDER BY count DESC, sale_id, error LIMIT 100`, filterArgs(filter)...)
	summary.Groups = []sale.FailedGroup{}
	for _, row := range rows {
		summary.Total, summary.Until, summary.Groups = row.Total, &row.Until, append(summary.Groups, row.FailedGroup)
	}
	return summary, err
}

type failedRow struct {
	ID     uuid.UUID
	Ticket string
	Raw    []byte
}

// Replay queues the first failed orders that match again. Their intents go to Kafka through the outbox, and so through the pace.
func (l *Ledger) Replay(ctx context.Context, who string, filter *sale.FailedFilter, limit int) (sale.FailedStep, []Outgoing, error) {
	return l.resolve(ctx, who, "failed.replay", filter, limit, sale.Queued, "")
}

// Discard rejects the first failed orders that match, which puts their units back on sale.
func (l *Ledger) Discard(ctx context.Context, who string, filter *sale.FailedFilter, limit int) (sale.FailedStep, []Outgoing, error) {
	return l.resolve(ctx, who, "failed.discard", filter, limit, sale.Rejected, sale.Discarded)
}

// resolve is a compare-and-set from failed, so of two operators who pick one order only the first has it.
func (l *Ledger) resolve(ctx context.Context, who, action string, filter *sale.FailedFilter, limit int, to sale.Status, reason string) (step sale.FailedStep, owed []Outgoing, err error) {
	err = l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, byIndex+`; SET LOCAL enable_sort = off`); err != nil {
			return err
		}
		var rows []failedRow
		if err := tx.SelectContext(ctx, &rows, `
			SELECT id, ticket, CASE WHEN ticket = '' THEN raw END AS raw FROM unfilled
			WHERE`+matchFailed+`ORDER BY id LIMIT $8 FOR UPDATE SKIP LOCKED`, filterArgs(filter, limit)...); err != nil || len(rows) == 0 {
			return err
		}
		if len(rows) == limit {
			step.Next = &rows[len(rows)-1].ID
		}
		ids, intents := column(rows, func(r failedRow) uuid.UUID { return r.ID }), [][]byte(nil)
		if to == sale.Queued {
			if ids, intents, step.Unreadable, err = reread(ctx, tx, rows); err != nil {
				return err
			}
		}
		step.Done = len(rows) - step.Unreadable
		var orders []sale.Order
		if err := tx.SelectContext(ctx, &orders, `
			WITH changed AS (
				UPDATE unfilled SET status = $2, reason = $3, version = version + 1, changed_at = clock_timestamp(), raw = ''
				WHERE id = ANY ($1) RETURNING `+intentColumns+`, status, status AS change, reason, changed_at)
			SELECT * FROM changed WHERE ticket <> ''`, idArray(ids), to, reason); err != nil {
			return err
		}
		if to == sale.Queued {
			intents = append(intents, column(orders, func(o sale.Order) []byte { return o.Message() })...)
		}
		owed = make([]Outgoing, 2)
		if owed[0], err = oweEvents(ctx, tx, orders); err != nil {
			return err
		}
		if owed[1], err = owe(ctx, tx, sale.Intents, intents); err != nil {
			return err
		}
		return logChange(ctx, tx, who, action, filter.Sale, filter, step)
	})
	return step, owed, err
}

// reread tries again the messages that a consumer could not read, as an upgrade may have cured that.
// It returns the ids of the other rows, the intents that it could read, and how many it could not.
func reread(ctx context.Context, tx *sqlx.Tx, rows []failedRow) (others []uuid.UUID, intents [][]byte, unreadable int, err error) {
	var cured []uuid.UUID
	for _, row := range rows {
		if row.Ticket != "" {
			others = append(others, row.ID)
		} else if intent, err := sale.ParseIntent(row.Raw); err == nil {
			cured, intents = append(cured, row.ID), append(intents, intent.Message())
		} else {
			unreadable++
		}
	}
	if len(cured) > 0 {
		_, err = tx.ExecContext(ctx, `DELETE FROM unfilled WHERE id = ANY ($1)`, idArray(cured))
	}
	return others, intents, unreadable, err
}

// FailedCount returns how many orders are failed.
func (l *Ledger) FailedCount(ctx context.Context) (count int, err error) {
	err = l.get(ctx, &count, `SELECT count(*) FROM unfilled WHERE `+isFailed)
	return count, err
}
