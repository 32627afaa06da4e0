package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"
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

// Ends returns the offsets that the next messages will get.
func (spans Spans) Ends() []int64 {
	ends := make([]int64, len(spans))
	for i, span := range spans {
		ends[i] = span.End
	}
	return ends
}

// At returns the spans of a reader that has got to these offsets.
func (spans Spans) At(offsets []int64) Spans {
	moved := append(Spans{}, spans...)
	for p := range min(len(moved), len(offsets)) {
		moved[p].Committed = max(moved[p].First, offsets[p])
	}
	return moved
}
