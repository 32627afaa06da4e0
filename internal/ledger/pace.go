package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/types"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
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

// turn is the right to write one batch: under a cap it holds the fleet's clock. It also holds the
// locks of the batch's sales, so that two deliveries of an intent cannot both look new.
type turn struct {
	Rate  int
	At    time.Time
	Sales map[int64]struct {
		ID        string
		Deleted   bool
		PayWithin sale.Duration `json:"pay_within"`
	}
}

// inTurn waits for the fleet's clock, and runs write in one transaction. The settings hold once it has the turn.
func (l *Ledger) inTurn(ctx context.Context, deliveries []Delivery, settings string, write func(context.Context, *sqlx.Tx, *turn) error) error {
	uids := slices.Compact(column(deliveries, func(d Delivery) int64 { return d.Intent.SaleUID }))
	// Statements without parameters can share a round trip, and these values are only numbers.
	list, _ := pq.Int64Array(uids).Value()
	first := fmt.Sprintf(`%s; %s; SELECT take_turn('%s'); %s`, preamble, byIndex, list, settings)
	return l.call(ctx, func(ctx context.Context) error {
		return l.begin(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
			ctx = context.WithoutCancel(ctx) // the transaction watches it, so no statement needs a goroutine to
			var answer types.JSONText
			var t *turn
			if err := cmp.Or(tx.GetContext(ctx, &answer, first), answer.Unmarshal(&t)); err != nil {
				return err
			}
			if t == nil {
				return elsewhere{ErrNotYet}
			}
			return write(ctx, tx, t)
		})
	})
}

// end owes the events, and moves the clock on by what was written. That comes after the write, so a stall earns no burst.
func (t *turn) end(ctx context.Context, tx *sqlx.Tx, written int, events [][]byte) (Outgoing, error) {
	out, worth := Outgoing{Topic: sale.Events, Messages: events}, 0.0
	if t.Rate > 0 {
		worth = float64(written) / float64(t.Rate)
	}
	err := tx.GetContext(ctx, &out.ID, `SELECT owe($1, $2) FROM end_turn($3, $4)`, out.Topic, pack(events), worth, catchUp.Seconds())
	return out, err
}
