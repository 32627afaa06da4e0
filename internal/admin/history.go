package admin

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/web"
)

const (
	samplesKept = 600
	// Rates are averaged over this many samples.
	rateSpan = 3
)

// history is Kafka's offsets over the last minutes. They count for the whole fleet, whichever processes came and went.
type history struct {
	mu      sync.Mutex
	samples []api.Sample
}

func (s *server) sample(ctx context.Context) error {
	spans, err := s.Queue.Spans(ctx, queue.Consumers)
	if err != nil {
		return err
	}
	sample := api.Sample{At: time.Now().UTC()}
	for _, span := range spans {
		sample.Arrived += span.End
		sample.Drained += span.Committed
	}
	s.history.mu.Lock()
	defer s.history.mu.Unlock()
	s.history.samples = append(s.history.samples[max(0, len(s.history.samples)-samplesKept+1):], sample)
	return nil
}

func (h *history) last(n int) []api.Sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]api.Sample{}, h.samples[max(0, len(h.samples)-n):]...)
}

func (h *history) rates() (arrived, drained float64) {
	samples := slices.DeleteFunc(h.last(rateSpan), func(s api.Sample) bool { return time.Since(s.At) > 2*rateSpan*time.Second })
	if len(samples) < 2 {
		return 0, 0
	}
	first, last := samples[0], samples[len(samples)-1]
	seconds := last.At.Sub(first.At).Seconds()
	return float64(max(0, last.Arrived-first.Arrived)) / seconds, float64(max(0, last.Drained-first.Drained)) / seconds
}

func (s *server) getHistory(w http.ResponseWriter, r *http.Request) error {
	seconds, err := queryNumber(r, "seconds", samplesKept, 1, samplesKept)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, api.History{Samples: s.history.last(seconds)})
}
