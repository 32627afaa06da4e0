// Package ledger holds all of Sluice's SQL. Postgres is the truth: it alone enforces stock and purchase limits.
//
// Nothing here keeps state in a session, so a transaction pooler fits in front.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/secure"
)

const (
	dialTimeout = 2 * time.Second
	callTimeout = 10 * time.Second
	// lib/pq does not leave a blocked read when its context ends, so the socket has a deadline of its own.
	socketTimeout = callTimeout + 2*time.Second
)

// Ledger is a pool of connections to Sluice's database.
type Ledger struct {
	db      *sqlx.DB
	config  pq.Config
	files   secure.Files
	breaker *retry.Breaker
	// expect is what Write expects of the next batch.
	expect atomic.Int32
}

// Open prepares a pool without waiting for Postgres. Postgres shows its connections under name.
func Open(databaseURL, name string, log *slog.Logger) (*Ledger, error) {
	config, files, err := parseURL(databaseURL)
	if err != nil {
		return nil, err
	}
	config.FallbackApplicationName = name
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, fmt.Errorf("SLUICE_DATABASE_URL: %w", err)
	}
	connector.Dialer(dialer{})
	l := &Ledger{
		db:      sqlx.NewDb(sql.OpenDB(connector), "postgres"),
		config:  config,
		files:   files,
		breaker: retry.NewBreaker("postgres", callTimeout, answered, log),
	}
	l.db.SetConnMaxLifetime(10 * time.Minute) // a pooled connection that went wrong does not stay for ever
	l.SetPool(sale.DefaultRules().DatabasePool)
	return l, nil
}

// SetPool caps the connections.
func (l *Ledger) SetPool(size int) {
	l.db.SetMaxOpenConns(size)
	l.db.SetMaxIdleConns(size)
}

// Close drops the connections.
func (l *Ledger) Close() { _ = l.db.Close() }

// call is one use of the pool. After an error and then a disconnect, lib/pq leaves a connection
// that looks sound and refuses every query. The pool would hand that one out again and again.
func (l *Ledger) call(ctx context.Context, do func(context.Context) error) error {
	err := l.breaker.Do(ctx, do)
	if err != nil && strings.Contains(err.Error(), "already a query being processed") {
		l.db.SetMaxIdleConns(0)
		l.db.SetMaxIdleConns(l.db.Stats().MaxOpenConnections)
	}
	return err
}

func (l *Ledger) get(ctx context.Context, into any, query string, args ...any) error {
	return l.call(ctx, func(ctx context.Context) error { return l.db.GetContext(ctx, into, query, args...) })
}

func (l *Ledger) list(ctx context.Context, into any, query string, args ...any) error {
	return l.call(ctx, func(ctx context.Context) error { return l.db.SelectContext(ctx, into, query, args...) })
}

// exec is only for statements that may run twice: database/sql sends one again if its connection breaks.
func (l *Ledger) exec(ctx context.Context, query string, args ...any) error {
	return l.call(ctx, func(ctx context.Context) error {
		_, err := l.db.ExecContext(ctx, query, args...)
		return err
	})
}

// The idle timeout frees the locks of a process that froze. Deferred constraints, which a shop
// may have added, would otherwise fail at the commit, where the order at fault is not known.
const preamble = `
	SET LOCAL statement_timeout = '9s';
	SET LOCAL idle_in_transaction_session_timeout = '4s';
	SET CONSTRAINTS ALL IMMEDIATE`

// byIndex is for transactions that touch a batch of rows by id. A sale fills its tables faster than
// their statistics follow, and the planner would then read a whole table for each batch.
const byIndex = `SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`

// work is the body of a transaction.
type work func(context.Context, *sqlx.Tx) error

// transact runs do in one transaction. After an error from the commit, it may have committed all the same.
func (l *Ledger) transact(ctx context.Context, do work) error {
	return l.call(ctx, func(ctx context.Context) error { return l.begin(ctx, afterPreamble(do)) })
}

func afterPreamble(do work) work {
	return func(ctx context.Context, tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, preamble); err != nil {
			return err
		}
		return do(ctx, tx)
	}
}

// begin is a transaction without the breaker's timeout. do must send the preamble.
func (l *Ledger) begin(ctx context.Context, do work) error {
	tx, err := l.db.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after the commit, and an ended connection rolls back too
	if err := do(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

// elsewhere wraps an error that a caller's function returned inside a transaction, so that Postgres is not blamed.
type elsewhere struct{ error }

func (e elsewhere) Unwrap() error { return e.error }

// answered tells an error about one statement from one about the server.
func answered(err error) bool {
	if pqErr, ok := errors.AsType[*pq.Error](err); ok {
		return !pqErr.Fatal()
	}
	return errors.Is(err, sql.ErrNoRows) || sale.CodeOf(err) != "" || errors.As(err, new(elsewhere))
}
