package ledger

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/sale"
)

// Archive closes an ended sale for good. Its salt goes, which leaves its hashes of devices and addresses meaningless.
func (l *Ledger) Archive(ctx context.Context, s *sale.Sale) error {
	return l.revise(ctx, func(ctx context.Context, tx *sqlx.Tx, revision int64) error {
		// An operator may have reopened the sale since the caller looked.
		_, err := tx.ExecContext(ctx, `
			UPDATE sales SET archived = true, salt = '', revision = $3
			WHERE uid = $1 AND terms -> 'ends_at' = $2::jsonb`, s.UID, asJSON(s.EndsAt), revision)
		return err
	})
}

// Unswept returns the archived and deleted sales that may have left something behind.
func (l *Ledger) Unswept(ctx context.Context) (refs []sale.Ref, err error) {
	err = l.list(ctx, &refs, `SELECT id, uid FROM sales WHERE (archived OR deleted) AND NOT swept`)
	return refs, err
}

// Purge removes the rows of a deleted sale, a few thousand a statement. It leaves any other sale alone.
func (l *Ledger) Purge(ctx context.Context, ref sale.Ref) error {
	for _, table := range []string{"orders", "unfilled"} {
		for removed := -1; removed != 0; {
			if err := l.get(ctx, &removed, `
				WITH gone AS (
					DELETE FROM `+table+` WHERE id = ANY (ARRAY(
						SELECT id FROM `+table+` WHERE sale_id = $1 AND sale_uid = $2 AND (SELECT deleted FROM sales WHERE uid = $2) LIMIT 20000))
					RETURNING 1)
				SELECT count(*) FROM gone`, ref.ID, ref.UID); err != nil {
				return err
			}
		}
	}
	return l.exec(ctx, `DELETE FROM stock USING sales WHERE sale_uid = $1 AND uid = $1 AND deleted`, ref.UID)
}

// MarkSwept takes the sale off the list that Unswept returns.
func (l *Ledger) MarkSwept(ctx context.Context, ref sale.Ref) error {
	return l.exec(ctx, `UPDATE sales SET swept = true WHERE uid = $1`, ref.UID)
}
