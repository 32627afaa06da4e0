package queue

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

const (
	// PublishTimeout bounds a publish with all its tries.
	PublishTimeout = 2500 * time.Millisecond
	tryTimeout     = 1500 * time.Millisecond
	maxTries       = 4
	// A broker that failed is passed over for this long, while others are left.
	shunFor = 5 * time.Second
	// Half of the brokers' default message.max.bytes, which leaves room for the framing.
	maxRequestBytes = 512 << 10
)

// Publish writes messages to one partition with acks=all and returns the place of the last.
// After an error some of them may have been written all the same, and any may be written twice.
func (q *Queue) Publish(ctx context.Context, topic sale.Topic, messages [][]byte) (last sale.Place, err error) {
	publishCtx, cancel := context.WithTimeout(ctx, PublishTimeout)
	defer cancel()
	err = q.rotate(publishCtx, topic, func(ctx context.Context, partition int) error {
		offset, err := q.produce(ctx, topic, partition, messages)
		last = sale.Place{Partition: partition, Offset: offset}
		return err
	})
	if err != nil {
		if ctx.Err() == nil {
			q.breaker.Trip()
		}
		return last, fmt.Errorf("kafka: publish to %s: %w", q.topic(topic), err)
	}
	return last, nil
}

// produce uses Client.Produce, not a Writer, which would add a timer and an unbounded queue, and hide the offsets.
func (q *Queue) produce(ctx context.Context, topic sale.Topic, partition int, messages [][]byte) (last int64, err error) {
	now := time.Now()
	for len(messages) > 0 {
		records := make([]kafka.Record, 0, len(messages))
		for size := 0; len(messages) > 0 && size < maxRequestBytes; messages = messages[1:] {
			records = append(records, kafka.Record{Time: now, Value: kafka.NewBytes(messages[0])})
			size += len(messages[0])
		}
		res, err := q.client.Produce(ctx, &kafka.ProduceRequest{
			Topic: q.topic(topic), Partition: partition,
			RequiredAcks: kafka.RequireAll, Records: kafka.NewRecordReader(records...),
		})
		if err != nil {
			return 0, err
		}
		if res.Error != nil {
			return 0, res.Error
		}
		last = res.BaseOffset + int64(len(records)) - 1
	}
	return last, nil
}

// rotate tries one partition after another until one works. No message depends on
// the order of others, so a dead broker costs one try instead of its share of the orders.
func (q *Queue) rotate(ctx context.Context, topic sale.Topic, try func(context.Context, int) error) error {
	for tries := 1; ; tries++ {
		partitions, err := q.partitions(ctx, topic)
		if err != nil {
			return err
		}
		partition, ok := q.rotation.next(topic, partitions)
		if !ok {
			return errors.New("no partition has a leader and enough replicas in sync")
		}
		tryCtx, cancel := context.WithTimeout(ctx, tryTimeout)
		err = try(tryCtx, partition.ID)
		cancel()
		if err == nil {
			return nil
		}
		q.rotation.shun(partition.Leader.ID)
		if tries == maxTries || retry.Sleep(ctx, rand.N(time.Duration(tries)*20*time.Millisecond)) != nil {
			return err
		}
	}
}

// rotation deals partitions out in turn.
type rotation struct {
	mu      sync.Mutex
	turns   map[sale.Topic]int
	shunned map[int]time.Time
}

func (r *rotation) next(topic sale.Topic, partitions []kafka.Partition) (best kafka.Partition, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turns == nil {
		r.turns = map[sale.Topic]int{sale.Intents: rand.N(1 << 16), sale.Events: rand.N(1 << 16)}
		r.shunned = map[int]time.Time{}
	}
	r.turns[topic]++
	for i := range partitions {
		p := partitions[(r.turns[topic]+i)%len(partitions)]
		failedAt := r.shunned[p.Leader.ID]
		switch {
		case !writable(&p):
		case time.Since(failedAt) > shunFor:
			return p, true
		case !ok || failedAt.Before(r.shunned[best.Leader.ID]):
			best, ok = p, true
		}
	}
	return best, ok
}

// writable is false where acks=all would fail: Check sees to it that three replicas go with a minimum ISR of 2.
func writable(p *kafka.Partition) bool {
	return p.Leader.Host != "" && (len(p.Replicas) < 3 || len(p.Isr) >= 2)
}

func (r *rotation) shun(broker int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shunned[broker] = time.Now()
}
