package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// Endpoint is a webhook with what its sender needs.
type Endpoint struct {
	sale.Webhook
	// Address is the whole URL.
	Address, Secret string `json:"-"`
	Progress        `json:"-"`
}

// Progress is what one sender of an endpoint leaves to the next.
type Progress struct {
	// Offsets are the first unfinished event of each partition.
	Offsets     []int64
	BreakerOpen bool
	// Quiet is how much longer the endpoint must be left alone.
	Quiet time.Duration
}

type webhookRow struct {
	ID, URL, Address, Secret string
	Rate, Attempts           int
	Types                    pq.StringArray
	CreatedAt                time.Time `db:"created_at"`
	Offsets                  pq.Int64Array
	BreakerOpen              bool `db:"breaker_open"`
	Quiet                    time.Duration
}

const webhookColumns = `id, url, address, secret, rate, attempts, types, created_at, offsets, breaker_open,
	(greatest(0, extract(epoch FROM quiet_until - now())) * 1e9)::bigint AS quiet`

func (r webhookRow) endpoint() Endpoint {
	terms := sale.WebhookTerms{URL: r.URL, Rate: r.Rate, Types: r.Types, Attempts: r.Attempts}
	return Endpoint{
		Webhook: sale.Webhook{ID: r.ID, WebhookTerms: terms, CreatedAt: r.CreatedAt.UTC()},
		Address: r.Address, Secret: r.Secret, Progress: Progress{r.Offsets, r.BreakerOpen, r.Quiet},
	}
}

// Endpoints returns all webhooks, oldest first.
func (l *Ledger) Endpoints(ctx context.Context) ([]Endpoint, error) {
	var rows []webhookRow
	err := l.list(ctx, &rows, `SELECT `+webhookColumns+` FROM webhooks ORDER BY created_at, id`)
	return column(rows, webhookRow.endpoint), err
}

// AddWebhook stores an endpoint that gets the events from offsets on.
func (l *Ledger) AddWebhook(ctx context.Context, who, id, secret string, terms *sale.WebhookTerms, offsets []int64) (added sale.Webhook, err error) {
	// revise makes operators take turns, which keeps the count true.
	err = l.revise(ctx, func(ctx context.Context, tx *sqlx.Tx, _ int64) error {
		var row webhookRow
		err := tx.GetContext(ctx, &row, `
			INSERT INTO webhooks (id, url, address, secret, rate, attempts, types, offsets)
			SELECT $1, $2, $3, $4, $5, $6, coalesce($7::text[], '{}'), $8 WHERE (SELECT count(*) FROM webhooks) < $9
			RETURNING `+webhookColumns,
			id, sale.MaskURL(terms.URL), terms.URL, secret, terms.Rate, terms.Attempts, pq.StringArray(terms.Types), pq.Int64Array(offsets), sale.MaxWebhooks)
		if errors.Is(err, sql.ErrNoRows) {
			return sale.Refusef(sale.Conflict, "there may be at most %d webhooks", sale.MaxWebhooks)
		} else if err != nil {
			return err
		}
		added = row.endpoint().Webhook
		return logChange(ctx, tx, who, "webhook.add", id, nil, added)
	})
	return added, err
}

// RemoveWebhook deletes an endpoint with its deliveries.
func (l *Ledger) RemoveWebhook(ctx context.Context, who, id string) error {
	return l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		var row webhookRow
		if err := tx.GetContext(ctx, &row, `DELETE FROM webhooks WHERE id = $1 RETURNING `+webhookColumns, id); err != nil {
			return noWebhook(err, id)
		}
		return logChange(ctx, tx, who, "webhook.remove", id, row.endpoint().Webhook, nil)
	})
}

func noWebhook(err error, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return sale.Refusef(sale.NotFound, "there is no webhook %q", id)
	}
	return err
}

// LeaseLeft returns for how long nobody else can take the job from holder.
func (l *Ledger) LeaseLeft(ctx context.Context, job, holder string) (left time.Duration, err error) {
	err = l.get(ctx, &left, `
		SELECT (greatest(0, max(extract(epoch FROM until - now()))) * 1e9)::bigint FROM leases WHERE job = $1 AND holder = $2`, job, holder)
	return left, err
}
