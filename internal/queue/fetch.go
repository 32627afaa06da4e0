package queue

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/sale"
)

const (
	fetchBytes = 256 << 10
	fetchWait  = time.Second
)

// Message is one record of a topic.
type Message struct {
	sale.Place
	Time  time.Time
	Value []byte
}

// fetch returns the messages from a place on, and the offset to fetch next. It waits up to fetchWait for one.
// Unlike kafka-go's Reader it reports an offset that is out of range, instead of skipping on.
func (q *Queue) fetch(ctx context.Context, topic sale.Topic, from sale.Place, maxBytes int64) ([]Message, int64, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchWait+tryTimeout)
	defer cancel()
	res, err := q.client.Fetch(ctx, &kafka.FetchRequest{
		Topic: q.topic(topic), Partition: from.Partition, Offset: from.Offset,
		MinBytes: 1, MaxBytes: maxBytes, MaxWait: fetchWait,
	})
	if err != nil {
		return nil, from.Offset, err
	}
	if res.Error != nil {
		return nil, from.Offset, res.Error
	}
	var messages []Message
	for next := from.Offset; ; {
		record, err := res.Records.ReadRecord()
		if errors.Is(err, io.EOF) {
			return messages, next, nil
		}
		if err != nil {
			return nil, from.Offset, err
		}
		value, err := kafka.ReadAll(record.Value)
		if err != nil {
			return nil, from.Offset, err
		}
		if record.Value != nil {
			record.Value.Close() // gives the response's pages back to kafka-go's pool
		}
		// A broker sends whole batches, so the first may start before the offset asked for.
		if record.Offset >= next {
			messages = append(messages, Message{sale.Place{Partition: from.Partition, Offset: record.Offset}, record.Time, value})
			next = record.Offset + 1
		}
	}
}

// Scan passes the messages between each span's Committed and End to visit, outside any group.
func (q *Queue) Scan(ctx context.Context, topic sale.Topic, spans Spans, visit func([]Message) error) error {
	for _, span := range spans {
		for offset := span.Committed; offset < span.End; {
			messages, next, err := q.fetch(ctx, topic, sale.Place{Partition: span.Partition, Offset: offset}, 2*fetchBytes)
			if err != nil {
				return err
			}
			if next == offset {
				return errors.New("kafka: a partition ended before its end offset")
			}
			if err := visit(messages); err != nil {
				return err
			}
			offset = next
		}
	}
	return nil
}

// OldestAge returns how long the oldest unconsumed message has waited, or 0 if there is none.
func (q *Queue) OldestAge(ctx context.Context, topic sale.Topic, spans Spans) (age time.Duration, err error) {
	for _, span := range spans {
		if span.Lag() == 0 {
			continue
		}
		messages, _, err := q.fetch(ctx, topic, sale.Place{Partition: span.Partition, Offset: span.Committed}, 1)
		if err != nil {
			return 0, err
		}
		if len(messages) > 0 {
			age = max(age, time.Since(messages[0].Time))
		}
	}
	return age, nil
}
