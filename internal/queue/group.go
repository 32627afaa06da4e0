package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// Group is a consumer group and the topic that it reads.
type Group struct {
	Name  string
	Topic sale.Topic
}

// The consumers drain intents into Postgres; the notifiers apply events to Redis.
var (
	Consumers = Group{"consumers", sale.Intents}
	Notifiers = Group{"notifiers", sale.Events}
)

// Gap is a stretch of a partition that Kafka dropped before the group had read it.
type Gap struct {
	Topic     string
	Partition int
	From, To  int64
}

// Reader is what a member of a group does.
type Reader struct {
	// Read runs once for each assignment of partitions, until its ctx ends.
	Read func(context.Context, *Feed)
	// Alarm must record a gap before reading goes on beyond it.
	Alarm func(context.Context, Gap) error
}

// Consume is a member of the group until ctx ends. It then commits and leaves, so that others take over at once.
func (q *Queue) Consume(ctx context.Context, group Group, reader Reader) error {
	// Joining earlier would get no partitions, and could make the broker create the topic with one.
	if err := retry.Until(ctx, q.log, "find the topic", func() error {
		_, err := q.partitions(ctx, group.Topic)
		return err
	}); err != nil {
		return err
	}
	// kafka-go asks only the first broker that takes its connection, as a frozen one does, or a proxy before a dead one.
	first := 0
	return retry.Until(ctx, q.log, "reach "+q.group(group), func() error {
		defer func() { first = (first + 1) % len(q.brokers) }()
		return q.attend(ctx, group, slices.Concat(q.brokers[first:], q.brokers[:first]), reader)
	})
}

// attend is a member of the group until ctx ends or a broker does not answer.
func (q *Queue) attend(ctx context.Context, group Group, brokers []string, reader Reader) error {
	member, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID:                     q.group(group),
		Topics:                 []string{q.topic(group.Topic)},
		Brokers:                brokers,
		Dialer:                 q.dialer,
		GroupBalancers:         []kafka.GroupBalancer{kafka.RoundRobinGroupBalancer{}},
		StartOffset:            kafka.FirstOffset,
		HeartbeatInterval:      300 * time.Millisecond,
		SessionTimeout:         6 * time.Second, // the least that brokers allow by default
		RebalanceTimeout:       6 * time.Second,
		JoinGroupBackoff:       250 * time.Millisecond,
		Timeout:                3 * time.Second,
		WatchPartitionChanges:  true,
		PartitionWatchInterval: 2 * time.Second,
	})
	if err != nil {
		return retry.Permanent(err)
	}
	defer member.Close()
	for {
		var generation *kafka.Generation
		var unanswered error
		if err := retry.Until(ctx, q.log, "join "+q.group(group), func() (err error) {
			if generation, err = member.Next(ctx); !errors.As(err, new(kafka.Error)) {
				unanswered, err = err, nil
			}
			return err
		}); err != nil || unanswered != nil {
			return cmp.Or(err, unanswered)
		}
		generation.Start(func(generationCtx context.Context) {
			ctx, cancel := context.WithCancel(generationCtx)
			defer cancel()
			newFeed(q, group.Topic, generation).run(ctx, reader)
		})
	}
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
