package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

const (
	pageSize = 512
	// When a sender stops, its requests get this long to finish. The next sender repeats the rest.
	grace = 2 * time.Second
)

// backoff is the wait after each failed attempt. Together they outlast a night.
var backoff = [sale.MaxWebhookAttempts - 1]time.Duration{
	time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute,
	time.Hour, 3 * time.Hour, 8 * time.Hour, 12 * time.Hour,
}

// sender feeds one endpoint from two sources, which take turns: new events, and deliveries that failed before.
type sender struct {
	*leader
	endpoint ledger.Endpoint
	log      *slog.Logger
	pace     *pace
	progress *progress
	poster   *poster
	requests *crew
	// posting outlives the sender's context by grace.
	posting context.Context
	// deleted remembers such sales, since the catalog would ask Postgres each time.
	deleted map[int64]bool
}

func newSender(l *leader, e ledger.Endpoint) *sender {
	log := l.Log.With("webhook", e.ID)
	pace := newPace(&e, l.lease.held, log)
	return &sender{
		leader: l, endpoint: e, log: log, pace: pace, progress: newProgress(l.Ledger, &e, pace),
		poster: newPoster(e.Address, e.Secret), deleted: map[int64]bool{}, requests: newCrew(),
	}
}

func (s *sender) run(ctx context.Context) {
	posting, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	s.posting = posting
	// An endpoint's series end with its sender, or every endpoint that ever was would keep some.
	labels := map[string]string{"webhook": s.endpoint.ID}
	service.StartAtZero(s.metrics.attempts.MustCurryWith(labels), "delivered", "failed", "gave_up")
	defer s.metrics.attempts.DeletePartialMatch(labels)

	var loops sync.WaitGroup
	loops.Go(func() { retry.Every(ctx, s.log, "save a webhook's progress", lookEvery, s.progress.save) })
	loops.Go(func() { retry.Every(ctx, s.log, "read a webhook's retries", lookEvery, s.sendDue) })
	retry.Every(ctx, s.log, "read a webhook's events", time.Second, func(ctx context.Context) error {
		return s.Queue.Tail(ctx, sale.Events, s.progress.offsets(), queue.Reader{Read: s.sendNew, Alarm: s.alarm})
	})
	defer time.AfterFunc(grace, hangUp).Stop()
	loops.Wait()
	s.requests.dismiss()
	s.poster.close()
	if err := s.progress.save(context.WithoutCancel(ctx)); err != nil {
		s.log.Warn("cannot save a webhook's progress; it will get some events again", "error", err)
	}
}

func (s *sender) sendNew(ctx context.Context, feed *queue.Feed) {
	for ctx.Err() == nil {
		for _, m := range feed.Take(ctx, pageSize) {
			var order *sale.Order
			if retry.Until(ctx, s.log, "read an event", func() (err error) {
				order, err = s.wanted(m.Value)
				return err
			}) != nil {
				return
			}
			if order == nil {
				s.progress.skip(m.Place)
				continue
			}
			turn, err := s.pace.wait(ctx)
			if err != nil {
				return
			}
			s.progress.begin(m.Place)
			s.requests.do(func() {
				if d := (ledger.WebhookDelivery{Order: *order}); s.attempt(&d, turn) {
					s.progress.finish(m.Place, &d)
				}
			})
		}
	}
}

// wanted returns the event's order, or nil if the endpoint is not to hear of it.
func (s *sender) wanted(event []byte) (*sale.Order, error) {
	order, err := sale.ParseEvent(event)
	if errors.Is(err, sale.ErrNewerFormat) {
		return nil, err
	}
	if err != nil || !s.endpoint.Wants(&order) || s.deleted[order.SaleUID] {
		return nil, nil //nolint:nilerr // the notifier raises the alarm for what is not an event
	}
	listing, err := s.Catalog.SaleOf(order.SaleUID)
	if sale.CodeOf(err) == sale.NotFound { // only a test sale can be deleted once it has orders
		s.deleted[order.SaleUID] = true
		return nil, nil
	}
	if err != nil || listing.Test {
		return nil, err
	}
	return &order, nil
}

// sendDue saves each page's results before it reads the next, so that no delivery is under way twice.
func (s *sender) sendDue(ctx context.Context) error {
	for {
		if err := s.progress.save(ctx); err != nil {
			return err
		}
		due, err := s.Ledger.DueDeliveries(ctx, s.endpoint.ID, pageSize)
		if err != nil || len(due) == 0 {
			return err
		}
		var page sync.WaitGroup
		for _, d := range due {
			turn, err := s.pace.wait(ctx)
			if err != nil {
				break
			}
			page.Go(func() {
				if s.attempt(&d, turn) {
					s.progress.keep(&d)
				}
			})
		}
		page.Wait()
	}
}

// attempt posts a delivery and notes in it how that went. It reports false if the sender hung up first.
func (s *sender) attempt(d *ledger.WebhookDelivery, t turn) bool {
	start := time.Now()
	answer := s.poster.post(s.posting, &d.Order)
	s.Tracer.Posted(&d.Order, s.endpoint.ID, start, answer.problem == "")
	if answer.problem != "" && s.posting.Err() != nil {
		return false
	}
	d.Attempts++
	d.Error = answer.problem
	s.pace.report(t, answer, d.Attempts > 1)
	result := "delivered"
	switch {
	case d.Error == "":
	case d.Attempts >= s.endpoint.Attempts:
		result = "gave_up"
	default:
		wait := backoff[d.Attempts-1]
		result, d.Wait = "failed", max(wait+rand.N(wait/5), answer.retryAfter)
	}
	s.metrics.attempts.WithLabelValues(s.endpoint.ID, result).Inc()
	return true
}

func (s *sender) alarm(ctx context.Context, gap queue.Gap) error {
	return s.Raise(ctx, fmt.Sprintf("Webhook %s missed events: Kafka no longer has offsets %d to %d of %s partition %d. `sluice orders export` gives each order's state.",
		s.endpoint.ID, gap.From, gap.To-1, gap.Topic, gap.Partition))
}
