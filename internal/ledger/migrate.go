package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/lib/pq"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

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
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return 0, err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, schema.Migrations,
		goose.WithSessionLocker(locker), goose.WithTableName(versionTable))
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

// Check returns nil if the schema is the one that this program knows. A newer one is a Permanent error.
func (l *Ledger) Check(ctx context.Context) error {
	var have int
	err := l.get(ctx, &have, `SELECT coalesce(max(version_id), 0) FROM `+versionTable+`, control`)
	if pqErr, ok := errors.AsType[*pq.Error](err); ok {
		switch {
		case pqErr.Code.Name() == "undefined_table":
			return errUnmigrated
		case pqErr.Code.Class() == "28" || pqErr.Code.Class() == "3D":
			return retry.Permanent(fmt.Errorf("SLUICE_DATABASE_URL: check its user, password and database: %w", err))
		}
	}
	switch want := schemaVersion(); {
	case errors.Is(err, pq.ErrSSLNotSupported):
		return retry.Permanent(fmt.Errorf("SLUICE_DATABASE_URL: add ?sslmode=disable for a server without TLS: %w", err))
	case err != nil:
		return err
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
