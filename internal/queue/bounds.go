package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"

	"github.com/sluice/sluice/internal/sale"
)

// bounds returns the partitions' spans as if nothing was committed. It asks each leader twice.
func (q *Queue) bounds(ctx context.Context, topic sale.Topic, wanted []int) (Spans, error) {
	partitions, err := q.partitions(ctx, topic)
	if err != nil {
		return nil, err
	}
	byLeader := map[int][]int{}
	for _, p := range partitions {
		if slices.Contains(wanted, p.ID) {
			byLeader[p.Leader.ID] = append(byLeader[p.Leader.ID], p.ID)
		}
	}
	var spans Spans
	for _, ids := range byLeader {
		firsts, err := q.listOffsets(ctx, topic, ids, kafka.FirstOffset)
		if err != nil {
			return nil, err
		}
		ends, err := q.listOffsets(ctx, topic, ids, kafka.LastOffset)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			spans = append(spans, Span{Partition: id, First: firsts[id], Committed: firsts[id], End: ends[id]})
		}
	}
	if len(spans) < len(wanted) {
		return nil, kafka.UnknownTopicOrPartition
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Partition - b.Partition })
	return spans, nil
}

// unsplit is a request that kafka-go sends as it is. Its own type is split into a request for each partition.
type unsplit listoffsets.Request

func (*unsplit) ApiKey() protocol.ApiKey { return protocol.ListOffsets } //nolint:revive // kafka-go's name

func (r *unsplit) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	return (*listoffsets.Request)(r).Broker(cluster)
}

// listOffsets returns the first or the end offset of partitions that have one leader.
func (q *Queue) listOffsets(ctx context.Context, topic sale.Topic, partitions []int, which int64) (map[int]int64, error) {
	asked := listoffsets.RequestTopic{Topic: q.topic(topic)}
	for _, id := range partitions {
		asked.Partitions = append(asked.Partitions, listoffsets.RequestPartition{Partition: int32(id), CurrentLeaderEpoch: -1, Timestamp: which})
	}
	reply, err := q.transport.RoundTrip(ctx, q.client.Addr, &unsplit{ReplicaID: -1, Topics: []listoffsets.RequestTopic{asked}})
	if err != nil {
		return nil, err
	}
	res, ok := reply.(*listoffsets.Response)
	if !ok || len(res.Topics) != 1 || len(res.Topics[0].Partitions) != len(partitions) {
		return nil, errors.New("the broker did not list every offset")
	}
	offsets := map[int]int64{}
	for _, p := range res.Topics[0].Partitions {
		if p.ErrorCode != 0 {
			return nil, kafka.Error(p.ErrorCode)
		}
		offsets[int(p.Partition)] = p.Offset
	}
	return offsets, nil
}

// Bounds returns a topic's spans as if nothing was committed.
func (q *Queue) Bounds(ctx context.Context, topic sale.Topic) (Spans, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ids, err := q.partitionIDs(ctx, topic)
	if err != nil {
		return nil, err
	}
	spans, err := q.bounds(ctx, topic, ids)
	if err != nil {
		return nil, fmt.Errorf("kafka: ends of %s: %w", q.topic(topic), err)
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
