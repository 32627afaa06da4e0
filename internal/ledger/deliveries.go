package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// WebhookDelivery is one event on its way to one endpoint.
type WebhookDelivery struct {
	Order    sale.Order
	Attempts int
	// Error is why the last attempt failed. It is empty if that got through.
	Error string
	// Wait is the time until the next attempt, or 0 if there is to be none.
	Wait time.Duration
}

type storedDelivery struct {
	ID       string     `json:"id"`
	Event    sale.Order `json:"event"`
	Attempts int        `json:"attempts"`
	Error    string     `json:"error"`
	Wait     float64    `json:"wait,omitempty"`
}

// SaveProgress moves an endpoint on and, in the same step, keeps the deliveries that failed and drops those
// that got through. No event may be among them twice. It does nothing if the endpoint was removed.
func (l *Ledger) SaveProgress(ctx context.Context, id string, progress Progress, attempted []*WebhookDelivery) error {
	stored := column(attempted, func(d *WebhookDelivery) storedDelivery {
		event := d.Order
		event.Buyer, event.PaymentRef = sale.Buyer{}, ""
		return storedDelivery{event.EventID(), event, d.Attempts, d.Error, d.Wait.Seconds()}
	})
	return l.exec(ctx, `
		WITH moved AS (
			UPDATE webhooks SET offsets = $2, breaker_open = $3, quiet_until = now() + make_interval(secs => $4) WHERE id = $1 RETURNING id
		), attempted AS (
			SELECT moved.id AS webhook_id, a.*
			FROM moved, jsonb_to_recordset($5) AS a (id text, event jsonb, attempts integer, error text, wait float8)
		), delivered AS (
			DELETE FROM deliveries WHERE webhook_id = $1 AND id = ANY (ARRAY(SELECT id FROM attempted WHERE error = ''))
		)
		INSERT INTO deliveries (webhook_id, id, order_id, event, attempts, error, next_at)
		SELECT webhook_id, id, (event ->> 'order_id')::uuid, event, attempts, error, now() + make_interval(secs => wait)
		FROM attempted WHERE error <> ''
		ON CONFLICT (webhook_id, id) DO UPDATE
		SET attempts = excluded.attempts, error = excluded.error, last_at = now(), next_at = excluded.next_at`,
		id, pq.Int64Array(progress.Offsets), progress.BreakerOpen, progress.Quiet.Seconds(), asJSON(stored))
}

// DueDeliveries returns those whose next attempt is due, longest due first.
func (l *Ledger) DueDeliveries(ctx context.Context, id string, limit int) ([]WebhookDelivery, error) {
	var rows []struct {
		Event            []byte
		Attempts         int
		Shopper, Payment string
	}
	if err := l.list(ctx, &rows, `
		SELECT event, attempts, coalesce(shopper_id, '') AS shopper, coalesce(payment_ref, '') AS payment
		FROM (SELECT * FROM deliveries WHERE webhook_id = $1 AND next_at <= now() ORDER BY next_at LIMIT $2) AS due
		LEFT JOIN LATERAL (SELECT shopper_id, payment_ref FROM outcomes WHERE id = due.order_id LIMIT 1) AS outcome ON true`, id, limit); err != nil {
		return nil, err
	}
	due := make([]WebhookDelivery, len(rows))
	for i, row := range rows {
		order := &due[i].Order
		if err := json.Unmarshal(row.Event, order); err != nil {
			return nil, err
		}
		due[i].Attempts, order.Shopper = row.Attempts, row.Shopper
		if order.Status == sale.Paid || order.Status == sale.Cancelled { // no earlier state had a payment
			order.PaymentRef = row.Payment
		}
	}
	return due, nil
}

// DeliveryCounts sums up an endpoint's stored deliveries.
type DeliveryCounts struct {
	Waiting       int64
	OldestSeconds float64 `db:"oldest"`
	GaveUp        int     `db:"gave_up"`
}

// CountDeliveries counts those that wait for another attempt, and those that gave up.
func (l *Ledger) CountDeliveries(ctx context.Context, id string) (counts DeliveryCounts, err error) {
	err = l.get(ctx, &counts, `
		SELECT count(next_at) AS waiting, count(*) - count(next_at) AS gave_up,
		       coalesce(extract(epoch FROM now() - min(first_at) FILTER (WHERE next_at IS NOT NULL)), 0) AS oldest
		FROM deliveries WHERE webhook_id = $1`, id)
	return counts, err
}

// FailedDeliveries returns those that gave up, in the order of their ids, after the one given.
func (l *Ledger) FailedDeliveries(ctx context.Context, id, after string, limit int) (failed []sale.FailedDelivery, err error) {
	if err := l.get(ctx, new(string), `SELECT id FROM webhooks WHERE id = $1`, id); err != nil {
		return nil, noWebhook(err, id)
	}
	failed = []sale.FailedDelivery{}
	err = l.list(ctx, &failed, `
		SELECT id, 'order.' || (event ->> 'change') AS type, order_id, attempts, error, last_at
		FROM deliveries WHERE webhook_id = $1 AND next_at IS NULL AND id > $2 ORDER BY id LIMIT $3`, id, after, limit)
	return failed, err
}

// RetryStep is one step of sending deliveries again.
type RetryStep struct {
	Retried int `json:"retried"`
	// Next is where the following step starts. It is empty after the last.
	Next string `json:"next,omitempty"`
}

// RetryDeliveries gives fresh attempts to up to limit deliveries that gave up: those with the given ids, or any if there are none.
func (l *Ledger) RetryDeliveries(ctx context.Context, who, id string, ids []string, after string, limit int) (step RetryStep, err error) {
	err = l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		// The sender locks this row first too.
		if err := tx.GetContext(ctx, new(string), `SELECT id FROM webhooks WHERE id = $1 FOR NO KEY UPDATE`, id); err != nil {
			return noWebhook(err, id)
		}
		if err := tx.GetContext(ctx, &step, `
			WITH retried AS (
				UPDATE deliveries SET attempts = 0, first_at = now(), next_at = now() WHERE webhook_id = $1 AND id = ANY (ARRAY(
					SELECT id FROM deliveries
					WHERE webhook_id = $1 AND next_at IS NULL AND id > $3 AND (coalesce(cardinality($2::text[]), 0) = 0 OR id = ANY ($2))
					ORDER BY id LIMIT $4::bigint))
				RETURNING id)
			SELECT count(*) AS retried, CASE WHEN count(*) = $4 THEN max(id) ELSE '' END AS next FROM retried`,
			id, pq.StringArray(ids), after, limit); err != nil || step.Retried == 0 {
			return err
		}
		return logChange(ctx, tx, who, "webhook.retry", id, nil, step)
	})
	return step, err
}
