package notifier

import (
	"bytes"
	"encoding/json"
	"fmt"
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
	// Proxies close a stream that is silent for long.
	keepAlive    = 10 * time.Second
	writeTimeout = 10 * time.Second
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
	byTicket map[string][]chan struct{}
}

func newStreams(p *service.Process, finder *tickets.Finder) *streams {
	return &streams{
		p: p, finder: finder, byTicket: map[string][]chan struct{}{},
		open: promauto.With(p.Metrics).NewGauge(prometheus.GaugeOpts{Name: "sluice_streams", Help: "Open event streams."}),
	}
}

func (s *streams) serve(w http.ResponseWriter, r *http.Request) error {
	if !s.p.Catalog.Rules().StreamsEnabled {
		return sale.Refusef(sale.Busy, "Streams are off. Poll the ticket.")
	}
	// Listening before the first look leaves no moment in which a change is missed.
	name := chi.URLParam(r, "ticket")
	news := make(chan struct{}, 1)
	if !s.join(name, news) {
		return sale.Refusef(sale.RateLimited, "A ticket may have at most %d streams.", maxPerTicket)
	}
	defer s.leave(name, news)
	ticket, err := s.finder.Find(r.Context(), name)
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	out := stream{w: w}
	for end := time.Now().Add(maxAge); out.send(&ticket) && !ticket.Status.Final() && time.Now().Before(end); {
		look := lookDecided
		if ticket.Status == sale.Queued {
			look = lookQueued
		}
		select {
		case <-news:
		case <-time.After(look + rand.N(look/2)):
		case <-r.Context().Done():
			return nil
		case <-s.p.Stopping:
			return nil
		}
		// Through an outage the stream stays open with what it last knew.
		if now, err := s.finder.Find(r.Context(), name); err == nil {
			ticket = now
		} else if sale.CodeOf(err) == sale.NotFound {
			break
		}
		if !s.p.Catalog.Rules().StreamsEnabled {
			end = time.Time{}
		}
	}
	return nil // the reply has begun, so it can only end
}

type stream struct {
	w      http.ResponseWriter
	last   []byte
	sentAt time.Time
}

// send writes the ticket if it changed, and reports whether the client is still there.
func (s *stream) send(ticket *sale.Ticket) bool {
	data, _ := json.Marshal(ticket)
	same := bytes.Equal(data, s.last)
	if same && time.Since(s.sentAt) < keepAlive {
		return true
	}
	web.Allow(s.w, writeTimeout)
	if same {
		_, _ = fmt.Fprint(s.w, ":\n\n")
	} else {
		_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
	}
	s.last, s.sentAt = data, time.Now()
	err := http.NewResponseController(s.w).Flush()
	web.Allow(s.w, maxAge) // or ending the stream after a quiet spell would fail
	return err == nil
}

func (s *streams) join(ticket string, news chan struct{}) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byTicket[ticket]) >= maxPerTicket {
		return false
	}
	s.byTicket[ticket] = append(s.byTicket[ticket], news)
	s.open.Inc()
	return true
}

func (s *streams) leave(ticket string, news chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byTicket[ticket] = slices.DeleteFunc(s.byTicket[ticket], func(c chan struct{}) bool { return c == news })
	if len(s.byTicket[ticket]) == 0 {
		delete(s.byTicket, ticket)
	}
	s.open.Dec()
}

// wake tells the streams of these tickets to look again.
func (s *streams) wake(tickets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ticket := range tickets {
		for _, news := range s.byTicket[ticket] {
			select {
			case news <- struct{}{}:
			default:
			}
		}
	}
}
