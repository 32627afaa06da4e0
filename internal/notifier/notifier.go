// Package notifier applies events to Redis and pushes them to shoppers and to the shop.
package notifier

import (
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/tickets"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/internal/webhook"
)

// StreamPath is the notifier's only route.
const StreamPath = "/v1/tickets/{ticket}/events"

// Start joins the notifiers' group and returns the handler of the event streams.
func Start(p *service.Process, keys seal.Keys) http.Handler {
	p.Go(func(ctx context.Context) error {
		return p.Queue.Consume(ctx, queue.Notifiers, queue.Reader{Read: newApplier(p).run, Alarm: p.Alarm})
	})
	webhook.Start(p)
	s := newStreams(p, tickets.NewFinder(p, keys))
	p.Go(func(ctx context.Context) error {
		p.Gate.Watch(ctx, s.wake)
		return nil
	})
	p.Go(s.endAtStop)
	router := web.NewRouter()
	router.Get(StreamPath, p.Meter.Route("events", s.serve))
	return router
}
