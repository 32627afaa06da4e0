//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	// The longest fault outlasts a publish, a lease, Sentinel's patience and a consumer's session.
	shortestFault, longestFault = 300 * time.Millisecond, 8 * time.Second
	// The faults may get this far ahead of the orders.
	faultsAhead = 7
	// A fault and the recovery from it may take this long.
	faultLimit = 4 * time.Minute
)

// schedule deals out the faults. The seed fixes each target's faults, their lengths and the rests between them.
type schedule struct {
	t    *testing.T
	seed uint64
	// accepted counts the orders so far. The faults wait for it, so that a slow machine also has ordersPerFault for each.
	accepted       *atomic.Int64
	ordersPerFault int

	mu     sync.Mutex
	struck map[string]map[string]int
	total  int
}

// run strikes until storm ends, and returns when all is put back.
func (s *schedule) run(storm context.Context, targets []target) {
	s.struck = map[string]map[string]int{}
	var all sync.WaitGroup
	for i, target := range targets {
		all.Go(func() {
			if err := s.torment(storm, target, rand.New(rand.NewPCG(s.seed, uint64(i)))); err != nil {
				s.t.Errorf("%s: %v", target.name, err)
			}
		})
	}
	all.Wait()
}

// torment goes through all the target's faults before it repeats one. The first two of all are not shuffled, so that
// even a short run kills and freezes everything, and fails Redis over and empties it.
func (s *schedule) torment(storm context.Context, target target, random *rand.Rand) error {
	var deck []int
	fixed := 2
	next := func(n int) (card int) {
		if len(deck) == 0 {
			deck = random.Perm(n)
			slices.SortStableFunc(deck, func(a, b int) int { return min(a, fixed) - min(b, fixed) })
			fixed = 0
		}
		card, deck = deck[0], deck[1:]
		return card
	}
	for rest := target.rest / 2; s.awaitCrowd(storm) && pause(storm, rest/2+time.Duration(random.Int64N(int64(rest)))); rest = target.rest {
		ctx, cancel := context.WithTimeout(s.t.Context(), faultLimit)
		faults, err := target.faults(ctx, random)
		if err == nil {
			share := random.Float64()
			d := shortestFault + time.Duration(share*share*float64(longestFault-shortestFault))
			err = s.strike(ctx, target.name, faults[next(len(faults))], d)
		}
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *schedule) awaitCrowd(storm context.Context) bool {
	waitWhile(storm, func() bool { return (s.count()-faultsAhead)*s.ordersPerFault > int(s.accepted.Load()) })
	return storm.Err() == nil
}

func (s *schedule) strike(ctx context.Context, target string, f fault, d time.Duration) error {
	s.mu.Lock()
	if s.struck[target] == nil {
		s.struck[target] = map[string]int{}
	}
	s.struck[target][f.name]++
	s.total++
	s.t.Logf("%s fault %d: %s: %s, %.1f s (%d accepted)", time.Now().Format("15:04:05.000"), s.total, target, f.name, d.Seconds(), s.accepted.Load())
	s.mu.Unlock()
	if err := f.strike(ctx, d); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

func (s *schedule) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

func waitWhile(ctx context.Context, holds func() bool) {
	for holds() {
		if !pause(ctx, 100*time.Millisecond) {
			return
		}
	}
}
