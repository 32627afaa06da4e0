package limit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/batch"
	"github.com/sluice/sluice/internal/sale"
)

const (
	fleetBatch   = 500
	fleetWorkers = 2
	fleetRoom    = 20_000
	// fleetPatience is the longest that a silent Redis holds up a batch. After that nobody waits for it.
	fleetPatience = 500 * time.Millisecond
)

// FleetFunc asks the fleet's shared count for one turn for each key, in order. It returns how far off each turn is,
// having booked those within the limit's Wait. A negative wait means that it has no room to count that key.
type FleetFunc func(ctx context.Context, limit sale.Limit, keys []string) ([]time.Duration, error)

// fleet lets the requests under one rule share their round trips.
type fleet struct {
	ask      FleetFunc
	patience time.Duration
	batcher  *batch.Batcher[*rule, *turn]
	down     atomic.Bool
}

type turn struct {
	key string
	// probe marks a turn that nobody waits for, sent to learn whether Redis is back.
	probe bool
	wait  time.Duration
}

func newFleet(ask FleetFunc) *fleet {
	f := &fleet{ask: ask, patience: fleetPatience}
	f.batcher = batch.New(fleetBatch, fleetWorkers, f.run)
	return f
}

// take returns false if the request has to be judged in this process.
func (f *fleet) take(r *rule, key string) (time.Duration, bool) {
	if f.ask == nil {
		return 0, false
	}
	t := &turn{key: key, probe: f.down.Load(), wait: -1}
	if t.probe {
		f.batcher.Go(r, t, 1)
		return 0, false
	}
	f.batcher.Do(r, t, fleetRoom)
	return t.wait, t.wait >= 0
}

func (f *fleet) run(r *rule, turns []*turn) {
	if f.down.Load() && !turns[0].probe {
		return
	}
	keys := make([]string, len(turns))
	for i, t := range turns {
		keys[i] = t.key
	}
	ctx, cancel := context.WithTimeout(context.Background(), f.patience)
	defer cancel()
	waits, err := f.ask(ctx, r.Limit, keys)
	if f.down.Store(err != nil); err != nil {
		return
	}
	for i, wait := range waits {
		turns[i].wait = wait
	}
}
