package notifier

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/tickets"
	"github.com/sluice/sluice/internal/web"
)

const (
	// A stream reads its ticket again about this often, for its place in the queue and in case Redis dropped the news.
	lookQueued  = 2 * time.Second
	lookDecided = 10 * time.Second
	// A browser reconnects by itself, so a forgotten tab is all that this ends.
	maxAge       = time.Hour
	maxPerTicket = 100
)

// streams are the event streams that this process holds.
type streams struct {
	p      *service.Process
	finder *tickets.Finder
	open   prometheus.Gauge

	mu       sync.Mutex
	byTicket map[string][]*stream
}

func newStreams(p *service.Process, finder *tickets.Finder) *streams {
	return &streams{
		p: p, finder: finder, byTicket: map[string][]*stream{},
		open: promauto.With(p.Metrics).NewGauge(prometheus.GaugeOpts{Name: "sluice_streams", Help: "Open event streams."}),
	}
}

func (s *streams) serve(w http.ResponseWriter, r *http.Request) error {
	if !s.p.Catalog.Rules().StreamsEnabled {
		return sale.Refusef(sale.Busy, "Streams are off. Poll the ticket.")
	}
	// Listening before the first look leaves no moment in which a change is missed.
	out := &stream{ticket: chi.URLParam(r, "ticket")}
	if !s.join(out) {
		return sale.Refusef(sale.RateLimited, "A ticket may have at most %d streams.", maxPerTicket)
	}
	ticket, err := s.finder.Find(r.Context(), out.ticket)
	if err != nil {
		s.leave(out)
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	if conn, err := web.Detach(w); err == nil {
		out.attach(conn)
		go s.follow(out, &ticket)
	} else {
		s.leave(out) // the reply has begun, so it can only end
	}
	return nil
}

// follow sends each change of the ticket until the last.
func (s *streams) follow(out *stream, ticket *sale.Ticket) {
	defer out.conn.Close()
	defer s.leave(out)
	for end := time.Now().Add(maxAge); out.send(ticket) && !ticket.Status.Final() && time.Now().Before(end) && s.wanted(); {
		look := lookDecided
		if ticket.Status == sale.Queued {
			look = lookQueued
		}
		if !out.wait(look+rand.N(look/2)) || !s.wanted() {
			return
		}
		// Through an outage the stream stays open with what it last knew.
		if now, err := s.finder.Find(context.Background(), out.ticket); err == nil {
			*ticket = now
		} else if sale.CodeOf(err) == sale.NotFound {
			return
		}
	}
}

func (s *streams) wanted() bool {
	select {
	case <-s.p.Stopping:
		return false
	default:
		return s.p.Catalog.Rules().StreamsEnabled
	}
}

func (s *streams) join(out *stream) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byTicket[out.ticket]) >= maxPerTicket {
		return false
	}
	s.byTicket[out.ticket] = append(s.byTicket[out.ticket], out)
	s.open.Inc()
	return true
}

func (s *streams) leave(out *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byTicket[out.ticket] = slices.DeleteFunc(s.byTicket[out.ticket], func(other *stream) bool { return other == out })
	if len(s.byTicket[out.ticket]) == 0 {
		delete(s.byTicket, out.ticket)
	}
	s.open.Dec()
}

// wake tells the streams of these tickets to look again.
func (s *streams) wake(tickets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ticket := range tickets {
		for _, out := range s.byTicket[ticket] {
			out.wake()
		}
	}
}

// endAtStop has each stream see that the process stops. Its client then connects to another.
func (s *streams) endAtStop(context.Context) error {
	<-s.p.Stopping
	s.mu.Lock()
	tickets := slices.Collect(maps.Keys(s.byTicket))
	s.mu.Unlock()
	s.wake(tickets)
	return nil
}
