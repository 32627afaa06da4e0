package ingest

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
)

// tallies count what happens at each sale's door, until the next flush to Redis.
// Metrics cannot do that, since a label for each sale would have no bound.
type tallies struct {
	mu     sync.RWMutex
	counts map[tallyKey]*atomic.Int64
}

type tallyKey struct {
	ref          sale.Ref
	what, detail string
}

func (t *tallies) add(l *catalog.Listing, what, detail string) {
	key := tallyKey{l.Ref(), what, detail}
	t.mu.RLock()
	count := t.counts[key]
	if count != nil {
		count.Add(1)
	}
	t.mu.RUnlock()
	if count != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[tallyKey]*atomic.Int64{}
	}
	if t.counts[key] == nil {
		t.counts[key] = new(atomic.Int64)
	}
	t.counts[key].Add(1)
}

func (s *server) flushTallies(ctx context.Context) (err error) {
	s.tallies.mu.Lock()
	counts := s.tallies.counts
	s.tallies.counts = nil
	s.tallies.mu.Unlock()

	bySale := map[sale.Ref]gate.Tally{}
	for key, count := range counts {
		if bySale[key.ref] == nil {
			bySale[key.ref] = gate.Tally{}
		}
		bySale[key.ref][strings.TrimSuffix(key.what+":"+key.detail, ":")] = count.Load()
	}
	for _, l := range s.Catalog.Live() {
		if tally := bySale[l.Ref()]; tally != nil {
			err = errors.Join(err, s.Gate.AddTally(ctx, l.Ref(), tally))
		}
	}
	return err
}
