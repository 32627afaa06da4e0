package consumer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

const (
	// How soon to ask again for a turn that was refused.
	turnPoll  = 50 * time.Millisecond
	slowWrite = 3 * time.Second
)

type drain struct {
	p        *service.Process
	outcomes *prometheus.CounterVec
	waited   prometheus.Histogram
	// most caps a batch once Postgres has been slow. It is 0 until then.
	most int
}

type batch struct {
	messages   []queue.Message
	deliveries []ledger.Delivery
}

// run drains one assignment of partitions. While Postgres writes a batch,
// the next is being decoded and the last one's events are on their way.
func (d *drain) run(ctx context.Context, feed *queue.Feed) {
	batches, events := make(chan batch), make(chan ledger.Outgoing, 4)
	var stages sync.WaitGroup
	stages.Go(func() { d.decode(ctx, feed, batches) })
	stages.Go(func() {
		for out := range events {
			_ = d.p.Outbox.Send(context.WithoutCancel(ctx), out) // the relay sends what this does not
		}
	})
	for b := range batches {
		for len(b.messages) > 0 {
			start := time.Now()
			written, err := d.write(ctx, b.deliveries)
			if err != nil {
				break // the assignment has ended; whoever gets these partitions starts from here
			}
			// Offsets follow the commit. A crash between the two only causes duplicates, which Write knows.
			feed.Done(b.messages[:written.Taken])
			d.measure(b, written, start)
			b = batch{b.messages[written.Taken:], b.deliveries[written.Taken:]}
			if d.p.Queue.Up() {
				events <- written.Events
			}
		}
	}
	close(events)
	stages.Wait()
}

func (d *drain) decode(ctx context.Context, feed *queue.Feed, batches chan<- batch) {
	defer close(batches)
	for {
		messages := feed.Take(ctx, ledger.BatchSize(d.p.Catalog.Rules().DrainRate))
		if len(messages) == 0 {
			return
		}
		deliveries := make([]ledger.Delivery, len(messages))
		for i, m := range messages {
			deliveries[i].Raw = m.Value
			deliveries[i].Intent, deliveries[i].Unreadable = sale.ParseIntent(m.Value)
		}
		batches <- batch{messages, deliveries}
	}
}

// write waits out a pause, the pace and any trouble of Postgres, none of which is an order's fault. Only ctx ends it.
func (d *drain) write(ctx context.Context, deliveries []ledger.Delivery) (written ledger.Written, err error) {
	for ctx.Err() == nil {
		if !d.p.Catalog.Rules().DrainPaused {
			var refused bool
			err = retry.Until(ctx, d.p.Log, "write orders", func() (err error) {
				written, err = d.writeSome(ctx, deliveries)
				if refused = errors.Is(err, ledger.ErrNotYet); refused {
					return nil
				}
				return err
			})
			if !refused {
				return written, err
			}
		}
		_ = retry.Sleep(ctx, turnPoll)
	}
	return written, ctx.Err()
}

// writeSome shrinks the batches while writes are slow. One that cannot finish within the timeout would be retried for ever.
func (d *drain) writeSome(ctx context.Context, deliveries []ledger.Delivery) (ledger.Written, error) {
	start, n := time.Now(), min(len(deliveries), cmp.Or(d.most, ledger.MaxBatch))
	written, err := d.p.Ledger.Write(ctx, deliveries[:n])
	if took := time.Since(start); took > slowWrite {
		d.most = max(1, n/2)
	} else if err == nil && took < slowWrite/3 {
		d.most = min(2*d.most, ledger.MaxBatch)
	}
	return written, err
}

func (d *drain) measure(b batch, written ledger.Written, start time.Time) {
	for status, n := range written.Outcomes {
		d.outcomes.WithLabelValues(string(status)).Add(float64(n))
	}
	d.waited.Observe(time.Since(b.messages[0].Time).Seconds())
	for i, m := range b.messages[:written.Taken] {
		if b.deliveries[i].Unreadable == nil {
			d.p.Tracer.Written(&b.deliveries[i].Intent, m.Place, m.Time, start)
		}
	}
	if n := written.Outcomes[sale.Failed]; n > 0 {
		d.p.Log.Warn("orders failed; see `sluice failed list`", "count", n)
	}
}
