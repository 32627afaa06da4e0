package queue

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// A commit costs a broker about as much as a batch of orders, and a late one only repeats messages after a crash.
const commitEvery = 200 * time.Millisecond

// Feed is the messages of the partitions that a member holds. It keeps at most three fetches of each in memory.
type Feed struct {
	q          *Queue
	topic      sale.Topic
	generation *kafka.Generation
	lanes      []*lane
	arrived    chan struct{}

	mu   sync.Mutex
	done map[int]int64 // offsets still to be committed
}

type lane struct {
	start   sale.Place
	fetched chan []Message
	head    []Message
}

func newFeed(q *Queue, topic sale.Topic, generation *kafka.Generation) *Feed {
	f := &Feed{q: q, topic: topic, generation: generation, arrived: make(chan struct{}, 1), done: map[int]int64{}}
	for _, assigned := range generation.Assignments[q.topic(topic)] {
		// A new group starts at 0, not at the log's start, so that messages already dropped raise the alarm.
		start := sale.Place{Partition: assigned.ID, Offset: max(0, assigned.Offset)}
		f.lanes = append(f.lanes, &lane{start: start, fetched: make(chan []Message, 1)})
	}
	return f
}

func (f *Feed) run(ctx context.Context, reader Reader) {
	f.q.log.Info("partitions assigned", "group", f.generation.GroupID, "partitions", len(f.lanes))
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	for _, l := range f.lanes {
		loops.Go(func() { f.follow(ctx, l, reader.Alarm) })
	}
	loops.Go(func() { retry.Every(ctx, f.q.log, "commit offsets", commitEvery, f.commit) })
	reader.Read(ctx, f)
	cancel()
	loops.Wait()
	if err := f.commit(ctx); err != nil {
		f.q.log.Warn("cannot commit offsets; the next member will see some messages again", "error", err)
	}
}

// Take waits for a message and returns up to limit of them, oldest first. It returns none once ctx ends.
func (f *Feed) Take(ctx context.Context, limit int) []Message {
	var taken []Message
	for len(taken) < limit && ctx.Err() == nil {
		if l := f.oldest(); l != nil {
			n := 1
			for n < len(l.head) && len(taken)+n < limit && l.head[n].Time.Equal(l.head[0].Time) {
				n++
			}
			taken, l.head = append(taken, l.head[:n]...), l.head[n:]
			continue
		}
		if len(taken) > 0 {
			break
		}
		select {
		case <-f.arrived:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return taken
}

func (f *Feed) oldest() (oldest *lane) {
	for _, l := range f.lanes {
		if len(l.head) == 0 {
			select {
			case l.head = <-l.fetched:
			default:
				l.head = nil
				continue
			}
		}
		if oldest == nil || l.head[0].Time.Before(oldest.head[0].Time) {
			oldest = l
		}
	}
	return oldest
}

// Done marks messages as finished, along with all that were taken before them.
func (f *Feed) Done(messages []Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range messages {
		f.done[m.Partition] = m.Offset + 1
	}
}

func (f *Feed) commit(context.Context) error {
	f.mu.Lock()
	offsets := maps.Clone(f.done)
	f.mu.Unlock()
	if len(offsets) == 0 {
		return nil
	}
	if err := f.generation.CommitOffsets(map[string]map[int]int64{f.q.topic(f.topic): offsets}); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.done, func(partition int, offset int64) bool { return offsets[partition] == offset })
	return nil
}
