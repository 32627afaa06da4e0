package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

const (
	// RemovalsKept is how long BlocksSince can tell of a lifted block.
	RemovalsKept = time.Hour
	// blocksAtOnce keeps each statement of a large job far within its timeout.
	blocksAtOnce = 10_000
)

// AddBlock stores a canonical block, in place of any of the same kind and value.
func (l *Ledger) AddBlock(ctx context.Context, who string, b sale.Block) error {
	return l.transact(ctx, inBlockBatch(func(ctx context.Context, tx *sqlx.Tx, batch int64) error {
		if err := putBlocks(ctx, tx, batch, []sale.Block{b}); err != nil {
			return err
		}
		return logChange(ctx, tx, who, "block.add", string(b.Kind), nil, b)
	}))
}

// RemoveBlock lifts the block of a canonical kind and value.
func (l *Ledger) RemoveBlock(ctx context.Context, who string, b sale.Block) error {
	return l.transact(ctx, inBlockBatch(func(ctx context.Context, tx *sqlx.Tx, batch int64) error {
		err := tx.GetContext(ctx, &b, `
			UPDATE blocks SET removed_at = now(), batch = $1 WHERE kind = $2 AND value = $3 AND removed_at IS NULL
			RETURNING reason, expires_at`, batch, b.Kind, b.Value)
		if errors.Is(err, sql.ErrNoRows) {
			return sale.Refusef(sale.NotFound, "there is no block of the %s %q", b.Kind, b.Value)
		} else if err != nil {
			return err
		}
		return logChange(ctx, tx, who, "block.remove", string(b.Kind), b, nil)
	}))
}

// ImportBlocks stores all of the blocks or none, and sorts the slice. They must be canonical, and each there once.
func (l *Ledger) ImportBlocks(ctx context.Context, who string, blocks []sale.Block) error {
	// In the index's order, they touch each of its pages once.
	slices.SortFunc(blocks, func(a, b sale.Block) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Value, b.Value))
	})
	return l.begin(ctx, afterPreamble(inBlockBatch(func(ctx context.Context, tx *sqlx.Tx, batch int64) error {
		var alone bool
		if err := tx.GetContext(ctx, &alone, `SELECT pg_try_advisory_xact_lock('blocks'::regclass::oid::bigint)`); err != nil {
			return err
		}
		if !alone {
			return ErrImporting
		}
		for some := range slices.Chunk(blocks, blocksAtOnce) {
			if err := putBlocks(ctx, tx, batch, some); err != nil {
				return err
			}
		}
		return logChange(ctx, tx, who, "block.import", "blocks", nil, map[string]int{"blocks": len(blocks)})
	})))
}

// ErrImporting refuses a second import, which could only wait for the first one's rows.
var ErrImporting = sale.Refusef(sale.Conflict, "another import is running: try again when it has ended")

// SweepBlocks lifts some expired blocks, which frees their memory in each ingest, and forgets old removals.
func (l *Ledger) SweepBlocks(ctx context.Context) error {
	const expired = `FROM blocks WHERE expires_at <= now() AND removed_at IS NULL`
	var due bool
	if err := l.get(ctx, &due, `
		WITH revisions AS (DELETE FROM block_revisions WHERE at < now() - make_interval(secs => $1)),
		     removals AS (DELETE FROM blocks WHERE ctid = ANY (ARRAY(
		         SELECT ctid FROM blocks WHERE removed_at < now() - make_interval(secs => $1) LIMIT $2 FOR UPDATE SKIP LOCKED)))
		SELECT (SELECT expires_at `+expired+` ORDER BY expires_at LIMIT 1) IS NOT NULL`, RemovalsKept.Seconds(), blocksAtOnce); err != nil || !due {
		return err
	}
	return l.transact(ctx, inBlockBatch(func(ctx context.Context, tx *sqlx.Tx, batch int64) error {
		_, err := tx.ExecContext(ctx, `
			UPDATE blocks SET removed_at = now(), batch = $1
			WHERE ctid = ANY (ARRAY(SELECT ctid `+expired+` LIMIT $2 FOR UPDATE SKIP LOCKED))`, batch, blocksAtOnce)
		return err
	}))
}

// inBlockBatch gives change a number for the rows that it writes, and then announces that number under a new revision.
func inBlockBatch(change func(context.Context, *sqlx.Tx, int64) error) func(context.Context, *sqlx.Tx) error {
	return func(ctx context.Context, tx *sqlx.Tx) error {
		var batch int64
		if err := tx.GetContext(ctx, &batch, `SELECT nextval('block_batch')`); err != nil {
			return err
		}
		if err := change(ctx, tx, batch); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			WITH raised AS (UPDATE control SET revision = revision + 1 RETURNING revision)
			INSERT INTO block_revisions SELECT revision, $1 FROM raised`, batch)
		return err
	}
}

// putBlocks leaves a row alone that is already right, so importing a list again costs the ingests nothing.
func putBlocks(ctx context.Context, tx *sqlx.Tx, batch int64, blocks []sale.Block) error {
	var kinds, values, reasons, expiries pq.StringArray
	for _, b := range blocks {
		expiry := ""
		if b.ExpiresAt != nil {
			expiry = b.ExpiresAt.UTC().Format(time.RFC3339Nano)
		}
		kinds, values = append(kinds, string(b.Kind)), append(values, b.Value)
		reasons, expiries = append(reasons, b.Reason), append(expiries, expiry)
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO blocks (kind, value, reason, expires_at, batch)
		SELECT kind, value, reason, nullif(expiry, '')::timestamptz, $1
		FROM unnest($2::text[], $3::text[], $4::text[], $5::text[]) AS given (kind, value, reason, expiry)
		ON CONFLICT (kind, value) DO UPDATE SET reason = excluded.reason, expires_at = excluded.expires_at, removed_at = NULL, batch = $1
		WHERE (blocks.reason, blocks.expires_at, blocks.removed_at) IS DISTINCT FROM (excluded.reason, excluded.expires_at, NULL)`,
		batch, kinds, values, reasons, expiries)
	return err
}
