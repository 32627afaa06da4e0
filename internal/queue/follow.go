package queue

import (
	"context"
	"errors"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// Gap is a stretch of a partition that Kafka dropped before the group had read it.
type Gap struct {
	Topic     string
	Partition int
	From, To  int64
}

// follow fetches one partition into its lane.
func (f *Feed) follow(ctx context.Context, l *lane, alarm func(context.Context, Gap) error) {
	at := l.start
	for ctx.Err() == nil {
		var messages []Message
		_ = retry.Until(ctx, f.q.log, "fetch from "+f.q.topic(f.topic), func() (err error) {
			messages, at.Offset, err = f.q.fetch(ctx, f.topic, at, fetchBytes)
			if errors.Is(err, kafka.OffsetOutOfRange) {
				at.Offset, err = f.bridge(ctx, at, alarm)
			}
			return err
		})
		if len(messages) == 0 {
			continue
		}
		select {
		case l.fetched <- messages:
			signal(f.arrived)
		case <-ctx.Done():
		}
	}
}

// bridge raises the alarm for an offset that is no longer in the log, and returns the first one that is.
// Reading from there also suits a log that was cut back or made again, since repeats are harmless.
func (f *Feed) bridge(ctx context.Context, at sale.Place, alarm func(context.Context, Gap) error) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	spans, err := f.q.bounds(ctx, f.topic, []int{at.Partition})
	if err != nil {
		return at.Offset, err
	}
	span := spans[0]
	gap := Gap{Topic: f.q.topic(f.topic), Partition: at.Partition, From: at.Offset, To: span.First}
	if at.Offset > span.End {
		gap.From, gap.To = span.End, at.Offset
	} else if at.Offset >= span.First {
		return at.Offset, kafka.OffsetOutOfRange // a new leader that had not caught up
	}
	if err := alarm(ctx, gap); err != nil {
		return at.Offset, err
	}
	return span.First, nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
