package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
)

const (
	// MaxBatch is the most intents that one transaction writes.
	MaxBatch = 2000
	// Under a cap, a batch is this much of the rate, and a writer that is late may make up this much.
	// Together they keep any second within 108% of the rate.
	batchSpan = 40 * time.Millisecond
	catchUp   = 40 * time.Millisecond
)

// ErrNotYet means that the drain is paused, or that the next turn is too far off to wait for in Postgres.
var ErrNotYet = errors.New("it is not the drain's turn")

// BatchSize is the most intents that one transaction writes at a drain rate.
func BatchSize(rate int) int {
	if rate == 0 {
		return MaxBatch
	}
	return min(MaxBatch, max(1, int(float64(rate)*batchSpan.Seconds())))
}

// takeTurn waits for the fleet's clock and returns the drain rate. Under a cap, the transaction then holds the clock.
func takeTurn(ctx context.Context, tx *sqlx.Tx) (int, error) {
	var rate *int
	if err := tx.GetContext(ctx, &rate, `SELECT take_turn()`); err != nil {
		return 0, err
	}
	if rate == nil {
		return 0, elsewhere{ErrNotYet}
	}
	return *rate, nil
}

// endTurn moves the clock on by what was written. It comes after the write, so a stall earns no burst.
func endTurn(ctx context.Context, tx *sqlx.Tx, written, rate int) error {
	if rate == 0 || written == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE drain_clock SET next_at = greatest(next_at, clock_timestamp() - make_interval(secs => $1)) + make_interval(secs => $2)`,
		catchUp.Seconds(), float64(written)/float64(rate))
	return err
}
