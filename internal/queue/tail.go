package queue

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// Tail reads a whole topic outside any group, for a reader that keeps its own offsets, indexed by partition.
// It returns when ctx ends, or when the topic gains a partition, which the next call reads from its start.
func (q *Queue) Tail(ctx context.Context, topic sale.Topic, offsets []int64, reader Reader) error {
	partitions, err := q.partitions(ctx, topic)
	if err != nil {
		return fmt.Errorf("kafka: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	defer loops.Wait()
	defer cancel()

	f := &Feed{q: q, topic: topic, arrived: make(chan struct{}, 1)}
	for p := range partitions {
		l := &lane{start: sale.Place{Partition: p}, fetched: make(chan []Message, 1)}
		if p < len(offsets) {
			l.start.Offset = offsets[p]
		}
		f.lanes = append(f.lanes, l)
		loops.Go(func() { f.follow(ctx, l, reader.Alarm) })
	}
	loops.Go(func() {
		for retry.Sleep(ctx, time.Second) == nil {
			if now, _ := q.partitions(ctx, topic); len(now) > len(partitions) {
				cancel()
			}
		}
	})
	reader.Read(ctx, f)
	return nil
}
