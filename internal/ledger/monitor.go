package ledger

import (
	"context"

	"github.com/sluice/sluice/internal/retry"
)

// Breaker tells whether Postgres answered lately.
func (l *Ledger) Breaker() *retry.Breaker { return l.breaker }

// Ages are the times that monitoring reads from Postgres. Each is 0 if there is no such thing.
type Ages struct {
	OutboxSeconds float64 `db:"outbox"`
	LastAlarmUnix float64 `db:"alarm"`
}

// Ages tells how long the outbox's first row has waited, and when the last alarm was raised.
func (l *Ledger) Ages(ctx context.Context) (ages Ages, err error) {
	err = l.get(ctx, &ages, `SELECT
		coalesce((SELECT extract(epoch FROM clock_timestamp() - created_at) FROM outbox ORDER BY id LIMIT 1), 0) AS outbox,
		coalesce((SELECT extract(epoch FROM max(at)) FROM alarms), 0) AS alarm`)
	return ages, err
}
