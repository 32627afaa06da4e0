package ledger

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/klauspost/compress/s2"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// Outgoing is one outbox row: messages that a committed transaction owes to Kafka. It may be empty.
type Outgoing struct {
	ID       int64
	Topic    sale.Topic
	Messages [][]byte
	// Unreadable says why a leftover has no Messages.
	Unreadable error
}

var newline = []byte{'\n'}

// pack is a row's messages as they are stored. Uncompressed, they would be more for Postgres to write than the orders.
func pack(messages [][]byte) []byte {
	if len(messages) == 0 {
		return []byte{}
	}
	return s2.Encode(nil, bytes.Join(messages, newline))
}

func unpack(topic sale.Topic, stored []byte) ([][]byte, error) {
	if topic != sale.Events && topic != sale.Intents {
		return nil, fmt.Errorf("there is no topic %.40q", topic)
	}
	messages, err := s2.Decode(nil, stored)
	if err != nil {
		return nil, err
	}
	return bytes.Split(messages, newline), nil
}

func owe(ctx context.Context, tx *sqlx.Tx, topic sale.Topic, messages [][]byte) (Outgoing, error) {
	out := Outgoing{Topic: topic, Messages: messages}
	if len(messages) == 0 {
		return out, nil
	}
	err := tx.GetContext(ctx, &out.ID, `SELECT owe($1, $2)`, topic, pack(messages))
	return out, err
}

// oweEvents is how every change of an order is made known.
func oweEvents(ctx context.Context, tx *sqlx.Tx, orders []sale.Order) (Outgoing, error) {
	return owe(ctx, tx, sale.Events, column(orders, func(o sale.Order) []byte { return o.Event() }))
}

// Leftovers returns the first outbox rows after an id that have waited for longer than age, up to a few megabytes of them.
func (l *Ledger) Leftovers(ctx context.Context, after int64, age time.Duration) ([]Outgoing, error) {
	var rows []struct {
		ID       int64
		Topic    sale.Topic
		Messages []byte
	}
	if err := l.list(ctx, &rows, `
		SELECT id, topic, messages FROM (
			SELECT *, sum(length(messages)) OVER (ORDER BY id) - length(messages) AS bytes_before
			FROM (SELECT * FROM outbox WHERE id > $1 AND created_at < now() - make_interval(secs => $2) ORDER BY id LIMIT 500) AS oldest
		) AS sized WHERE bytes_before < 1e6 ORDER BY id`, after, age.Seconds()); err != nil {
		return nil, err
	}
	leftovers := make([]Outgoing, len(rows))
	for i, row := range rows {
		messages, unreadable := unpack(row.Topic, row.Messages)
		leftovers[i] = Outgoing{ID: row.ID, Topic: row.Topic, Messages: messages, Unreadable: unreadable}
	}
	return leftovers, nil
}

// Sent removes outbox rows that Kafka has acknowledged. Losing that only sends them again, so it waits for no disk.
func (l *Ledger) Sent(ctx context.Context, ids []int64) error {
	return l.exec(ctx, `DELETE FROM outbox WHERE id = ANY ($1) AND (SELECT set_config('synchronous_commit', 'off', true)) <> ''`, pq.Int64Array(ids))
}
