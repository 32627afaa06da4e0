// Package webhook sends events to the shop's endpoints: signed, at least once, and at each endpoint's rate.
//
// One notifier sends for the fleet. Each endpoint reads the events topic from offsets of its own, so its
// backlog waits in Kafka and delays nobody else. Only a delivery that failed is written to Postgres.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// Job is the lease of the notifier that sends.
const Job = "webhooks"

const lookEvery = 250 * time.Millisecond

// Add creates an endpoint that gets every event from now on, and returns it with its secret.
func Add(ctx context.Context, p *service.Process, who string, terms *sale.WebhookTerms) (added sale.Webhook, secret string, err error) {
	if err := terms.Check(); err != nil {
		return added, "", err
	}
	terms.Types = slices.Compact(slices.Sorted(slices.Values(terms.Types)))
	spans, err := p.Queue.Bounds(ctx, sale.Events)
	if err != nil {
		return added, "", err
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	secret = "whsec_" + base64.StdEncoding.EncodeToString(key)
	added, err = p.Ledger.AddWebhook(ctx, who, "wh_"+strings.ToLower(rand.Text()[:12]), secret, terms, spans.Ends())
	return added, secret, err
}

// Start makes the process a candidate for sending.
func Start(p *service.Process) {
	m := newMetrics(p.Metrics)
	p.Lead(Job, func(ctx context.Context) {
		l := &leader{Process: p, metrics: m, stops: map[string]context.CancelFunc{}}
		l.loops.Go(func() { m.watch(ctx, p) })
		retry.Every(ctx, p.Log, "read the webhooks", lookEvery, l.look)
		l.loops.Wait()
	})
}

// leader runs a sender for each endpoint.
type leader struct {
	*service.Process
	metrics *metrics
	lease   lease
	stops   map[string]context.CancelFunc
	loops   sync.WaitGroup
}

func (l *leader) look(ctx context.Context) error {
	endpoints, err := l.Ledger.Endpoints(ctx)
	if err != nil {
		return err
	}
	for id, stop := range l.stops {
		if !slices.ContainsFunc(endpoints, func(e ledger.Endpoint) bool { return e.ID == id }) {
			stop()
			delete(l.stops, id)
		}
	}
	if len(endpoints) == 0 {
		return nil
	}
	asked := time.Now()
	left, err := l.Ledger.LeaseLeft(ctx, Job, l.Name)
	if err != nil {
		return err
	}
	l.lease.extend(asked.Add(left))
	for _, e := range endpoints {
		if l.stops[e.ID] == nil {
			ctx, stop := context.WithCancel(ctx)
			l.stops[e.ID] = stop
			l.loops.Go(func() { newSender(l, e).run(ctx) })
		}
	}
	return nil
}

// lease is how long no other notifier can be sending. A leader that froze or lost Postgres
// stops by its own clock before its successor starts, so their rates never add up.
type lease struct{ until atomic.Pointer[time.Time] }

func (l *lease) extend(until time.Time) { l.until.Store(&until) }

func (l *lease) held() bool { return time.Now().Before(*l.until.Load()) }
