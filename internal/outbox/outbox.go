// Package outbox takes to Kafka what Postgres transactions owe it.
// Whoever committed sends at once, and a relay takes what they left.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
)

// A row older than this was probably left by a process that died or could not reach Kafka.
const leftoverAge = time.Second

// ErrUnreadable means that Relay sent all but the rows that it cannot read. Those stay for a program that can.
var ErrUnreadable = errors.New("a row is damaged or of a newer format")

// Outbox joins the two stores.
type Outbox struct {
	Ledger *ledger.Ledger
	Queue  *queue.Queue
}

// Send publishes the rows and removes them. After an error they are left for Relay, so nothing is lost.
func (o Outbox) Send(ctx context.Context, rows ...ledger.Outgoing) error {
	// Events first: a replayed order's "queued" should not trail its outcome.
	for _, topic := range []sale.Topic{sale.Events, sale.Intents} {
		var ids []int64
		var messages [][]byte
		for _, row := range rows {
			if row.Topic == topic && len(row.Messages) > 0 {
				ids, messages = append(ids, row.ID), append(messages, row.Messages...)
			}
		}
		if len(ids) == 0 {
			continue
		}
		if _, err := o.Queue.Publish(ctx, topic, messages); err != nil {
			return err
		}
		if err := o.Ledger.Sent(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// Relay sends all leftovers. No message depends on the order of others, so it passes over a row that it cannot read.
func (o Outbox) Relay(ctx context.Context) error {
	var unreadable error
	for after := int64(0); ; {
		rows, err := o.Ledger.Leftovers(ctx, after, leftoverAge)
		if err != nil || len(rows) == 0 {
			return cmp.Or(err, unreadable)
		}
		if err := o.Send(ctx, rows...); err != nil {
			return err
		}
		for _, row := range rows {
			if unreadable == nil && row.Unreadable != nil {
				unreadable = fmt.Errorf("%w: row %d: %w", ErrUnreadable, row.ID, row.Unreadable)
			}
		}
		after = rows[len(rows)-1].ID
	}
}
