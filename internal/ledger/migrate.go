package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"
	"github.com/pressly/goose/v3"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/schema"
)

const versionTable = "sluice_migrations"

var errUnmigrated = errors.New("the database's schema is missing or out of date: run `sluice migrate`")

// Migrate brings the schema up to date and returns how many migrations it ran. Several may run at once.
func (l *Ledger) Migrate(ctx context.Context) (int, error) {
	if err := l.Check(ctx); !errors.Is(err, errUnmigrated) {
		return 0, err
	}
	// A connection of its own, since a migration may take longer than the pool's sockets wait.
	connector, err := pq.NewConnectorConfig(l.config)
	if err != nil {
		return 0, err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	turn, err := awaitTurn(ctx, db)
	if err != nil {
		return 0, err
	}
	defer turn.Rollback() //nolint:errcheck // it wrote nothing, and an ended connection frees the lock too
	provider, err := goose.NewProvider(goose.DialectPostgres, db, schema.Migrations, goose.WithTableName(versionTable))
	if err != nil {
		return 0, err
	}
	applied, err := provider.Up(ctx)
	if partial, ok := errors.AsType[*goose.PartialError](err); ok && answered(partial.Err) {
		return 0, retry.Permanent(err)
	} else if err != nil {
		return 0, err
	}
	return len(applied), l.exec(ctx, `INSERT INTO control (rules) VALUES ($1) ON CONFLICT DO NOTHING`, asJSON(sale.DefaultRules()))
}

// awaitTurn returns a transaction that keeps other migrations out. Behind a pooler, a session's lock would stay with
// a connection that others get next, and waiting for the lock could take the last connection from its holder.
func awaitTurn(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	for {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		var mine bool
		if err = tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock(hashtext($1)), set_config('idle_in_transaction_session_timeout', '0', true)`,
			versionTable).Scan(&mine, new(string)); err == nil && mine {
			return tx, nil
		}
		if err := errors.Join(err, tx.Rollback(), retry.Sleep(ctx, 100*time.Millisecond)); err != nil {
			return nil, err
		}
	}
}

// Check returns nil if the schema is the one that this program knows. A newer one is a Permanent error.
func (l *Ledger) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var have int
	// Not through the breaker, whose refusal would hide the cause from whoever waits for the start.
	err := l.db.GetContext(ctx, &have, `SELECT coalesce(max(version_id), 0) FROM `+versionTable+`, control`)
	if pqErr, ok := errors.AsType[*pq.Error](err); ok && pqErr.Code.Name() == "undefined_table" {
		return errUnmigrated
	}
	switch want := schemaVersion(); {
	case err != nil:
		return l.explain(err)
	case have < want:
		return errUnmigrated
	case have > want:
		return retry.Permanent(fmt.Errorf("the database has schema %d, but this program knows only up to %d: run the newer Sluice that migrated it", have, want))
	}
	return nil
}

func schemaVersion() int {
	names, _ := fs.Glob(schema.Migrations, "*.sql")
	number, _, _ := strings.Cut(names[len(names)-1], "_")
	version, _ := strconv.Atoi(number)
	return version
}
