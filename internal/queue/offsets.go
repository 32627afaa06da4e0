package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/sale"
)

// Span is how far a group has got in one partition. It has finished with everything before Committed.
type Span struct {
	Partition             int
	First, Committed, End int64
}

// Spans are a topic's spans, indexed by partition.
type Spans []Span

// Lag is the number of messages that the group has yet to finish.
func (s Span) Lag() int64 { return max(0, s.End-s.Committed) }

// Lag adds up all partitions.
func (spans Spans) Lag() (lag int64) {
	for _, span := range spans {
		lag += span.Lag()
	}
	return lag
}

// Spans reads the group's offsets first and the ends second, so no message falls between the two.
func (q *Queue) Spans(ctx context.Context, group Group) (Spans, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ids, err := q.partitionIDs(ctx, group.Topic)
	if err != nil {
		return nil, err
	}
	topic := q.topic(group.Topic)
	committed, err := q.client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: q.group(group), Topics: map[string][]int{topic: ids}})
	if err == nil && !errors.Is(committed.Error, kafka.GroupIdNotFound) { // a group that nobody has joined yet
		err = committed.Error
	}
	if err != nil {
		return nil, fmt.Errorf("kafka: offsets of %s: %w", q.group(group), err)
	}
	spans, err := q.bounds(ctx, group.Topic, ids)
	if err != nil {
		return nil, fmt.Errorf("kafka: ends of %s: %w", topic, err)
	}
	for _, p := range committed.Topics[topic] {
		if p.Error != nil {
			return nil, fmt.Errorf("kafka: offsets of %s: %w", q.group(group), p.Error)
		}
		if span := &spans[p.Partition]; p.CommittedOffset <= span.End {
			span.Committed = max(span.First, p.CommittedOffset)
		}
	}
	return spans, nil
}

func (q *Queue) partitionIDs(ctx context.Context, topic sale.Topic) ([]int, error) {
	partitions, err := q.partitions(ctx, topic)
	if err != nil {
		return nil, fmt.Errorf("kafka: %w", err)
	}
	ids := make([]int, len(partitions))
	for i := range ids {
		ids[i] = i
	}
	return ids, nil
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
