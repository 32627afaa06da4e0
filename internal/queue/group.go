package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
		generation.Start(func(ctx context.Context) { newFeed(q, group.Topic, generation).run(ctx, reader) })
	}
}

// Member is one process of a group.
type Member struct {
	Name       string
	Partitions []int
}

// Members lists the group's processes with their partitions.
func (q *Queue) Members(ctx context.Context, group Group) ([]Member, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	res, err := q.client.DescribeGroups(ctx, &kafka.DescribeGroupsRequest{GroupIDs: []string{q.group(group)}})
	if err != nil {
		return nil, fmt.Errorf("kafka: members of %s: %w", q.group(group), err)
	}
	var members []Member
	for _, g := range res.Groups {
		for _, m := range g.Members {
			member := Member{Name: m.ClientID, Partitions: []int{}}
			for _, topic := range m.MemberAssignments.Topics {
				member.Partitions = append(member.Partitions, topic.Partitions...)
			}
			slices.Sort(member.Partitions)
			members = append(members, member)
		}
	}
	return members, nil
}
