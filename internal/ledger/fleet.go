package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// Lease takes or renews a job that one process does for the fleet, and reports whether holder has it for the next ttl.
// A ttl of 0 gives it up.
func (l *Ledger) Lease(ctx context.Context, job, holder string, ttl time.Duration) (held bool, err error) {
	err = l.get(ctx, &held, `
		WITH taken AS (
			INSERT INTO leases VALUES ($1, $2, now() + make_interval(secs => $3))
			ON CONFLICT (job) DO UPDATE SET holder = $2, until = excluded.until WHERE leases.holder = $2 OR leases.until < now()
			RETURNING 1)
		SELECT EXISTS (SELECT FROM taken)`, job, holder, ttl.Seconds())
	return held, err
}

// Holder returns who has a job, or "" if nobody does.
func (l *Ledger) Holder(ctx context.Context, job string) (holder string, err error) {
	err = l.get(ctx, &holder, `SELECT coalesce((SELECT holder FROM leases WHERE job = $1 AND until > now()), '')`, job)
	return holder, err
}

// Report stores what a process says about itself, and forgets processes that are long silent.
func (l *Ledger) Report(ctx context.Context, report *sale.Report) error {
	return l.exec(ctx, `
		WITH silent AS (DELETE FROM processes WHERE name IN (
			SELECT name FROM processes WHERE seen_at < now() - interval '1 hour' AND name <> $1 FOR UPDATE SKIP LOCKED))
		INSERT INTO processes VALUES ($1, $2, now()) ON CONFLICT (name) DO UPDATE SET report = $2, seen_at = now()`,
		report.Name, asJSON(report))
}

// Leave forgets a process that is stopping.
func (l *Ledger) Leave(ctx context.Context, name string) error {
	return l.exec(ctx, `DELETE FROM processes WHERE name = $1`, name)
}

// Reports returns the reports of the processes that are alive.
func (l *Ledger) Reports(ctx context.Context) (reports []sale.Report, err error) {
	var stored []byte
	if err := l.get(ctx, &stored, `
		SELECT coalesce(jsonb_agg(report ORDER BY name), '[]') FROM processes WHERE seen_at > now() - interval '5 seconds'`); err != nil {
		return nil, err
	}
	err = json.Unmarshal(stored, &reports)
	return reports, err
}

// Alarm is something that went wrong and that an operator should know of, even though Sluice went on.
type Alarm struct {
	At      time.Time `json:"at"`
	Message string    `json:"message"`
}

// Raise records an alarm.
func (l *Ledger) Raise(ctx context.Context, message string) error {
	return l.exec(ctx, `INSERT INTO alarms (message) VALUES ($1) ON CONFLICT (message) DO UPDATE SET at = now()`, message)
}

// Alarms returns the newest alarms of the last day.
func (l *Ledger) Alarms(ctx context.Context) (alarms []Alarm, err error) {
	alarms = []Alarm{}
	err = l.list(ctx, &alarms, `SELECT at, message FROM alarms WHERE at > now() - interval '1 day' ORDER BY at DESC LIMIT 20`)
	return alarms, err
}
