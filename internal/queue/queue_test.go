package queue

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func migrated(t *testing.T, env storetest.Env, partitions int) *Queue {
	t.Helper()
	q, err := Open(Config{Brokers: env.KafkaBrokers}, env.Prefix, "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(q.Close)
	storetest.Eventually(t, "the topics are made", func() bool { return q.Migrate(t.Context(), partitions) == nil })
	return q
}

// kafka-go is not tested against Kafka 4 upstream. This is all that Sluice asks of it.
func TestKafkaGroupSharesRebalancesAndCommits(t *testing.T) {
	t.Parallel()
	q := migrated(t, storetest.New(t), 4)
	var seen sync.Map
	join := func() (leave func()) {
		ctx, cancel := context.WithCancel(t.Context())
		var member sync.WaitGroup
		member.Go(func() {
			_ = q.Consume(ctx, Consumers, Reader{Read: func(ctx context.Context, feed *Feed) {
				for messages := feed.Take(ctx, 7); len(messages) > 0; messages = feed.Take(ctx, 7) {
					for _, m := range messages {
						seen.Store(string(m.Value[:6]), true)
					}
					feed.Done(messages)
				}
			}})
		})
		leave = func() { cancel(); member.Wait() }
		t.Cleanup(leave)
		return leave
	}
	sent := 0
	pass := func(members, each int) {
		t.Helper()
		storetest.Eventually(t, fmt.Sprint(members, " members share the partitions"), func() bool {
			have, _ := q.Members(t.Context(), Consumers)
			return len(have) == members && len(have[0].Partitions) == each
		})
		// Each publish is larger than a broker takes at once.
		for range 4 {
			messages := make([][]byte, 300)
			for i := range messages {
				messages[i] = fmt.Appendf(nil, "%06d%s", sent, strings.Repeat("x", 4000))
				sent++
			}
			storetest.Eventually(t, "Kafka takes the messages", func() bool {
				_, err := q.Publish(t.Context(), sale.Intents, messages)
				return err == nil
			})
		}
		storetest.Eventually(t, "all is committed", func() bool {
			spans, err := q.Spans(t.Context(), Consumers)
			return err == nil && spans.Lag() == 0
		})
	}
	leave := join()
	pass(1, 4)
	join()
	pass(2, 2)
	leave()
	pass(1, 4)

	for i := range sent {
		if _, ok := seen.Load(fmt.Sprintf("%06d", i)); !ok {
			t.Fatalf("message %d was committed but never read", i)
		}
	}
	spans, _ := q.Spans(t.Context(), Consumers)
	for _, span := range spans {
		if span.End == 0 {
			t.Errorf("partition %d got no message", span.Partition)
		}
	}
}
