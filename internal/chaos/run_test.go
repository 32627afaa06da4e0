//go:build chaos

package chaos

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

var (
	seed   = flag.Uint64("seed", 0, "fixes the faults and the shoppers' habits; 0 draws one")
	faults = flag.Int("faults", 16, "strike at least this many faults")
	orders = flag.Int("orders", 10_000, "go on until at least this many orders are accepted")
	within = flag.Duration("within", time.Hour, "stop the faults after this long, and fail if either number is not reached")
)

const (
	// All targets together suffer about one fault in this time.
	faultEvery = 2500 * time.Millisecond
	// After the last fault, every sale must be sold out and pass its audit within this time.
	settleWithin = 2 * time.Minute
	linesShown   = 10
)

// plan sizes the sales so that the orders are spread over the faults. The door is shut for about half the time.
func plan() (all []series, drainRate int) {
	perSecond := max(100, int(float64(*orders)/(float64(max(1, *faults))*faultEvery.Seconds())))
	units := max(1000, min(*orders/80, 10_000))
	return []series{
		{name: "plain", stock: map[string]int{"": units}, perShopper: 1, atOnce: 600, perSecond: perSecond * 5 / 2},
		{name: "sizes", stock: map[string]int{"41": units / 4, "42": units, "43": units / 2}, perShopper: 3, atOnce: 400, perSecond: perSecond * 3 / 2},
		{name: "holds", stock: map[string]int{"seat": 200, "box": 100}, perShopper: 2, holds: true, atOnce: 40, perSecond: 40},
		{name: "fair", stock: map[string]int{"": 300}, perShopper: 1, fair: true, atOnce: 200, perSecond: 100},
	}, max(1000, perSecond*3)
}

func TestChaos(t *testing.T) {
	for *seed == 0 {
		*seed = uint64(rand.Uint32())
	}
	t.Logf("seed %d", *seed)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to run these faults again: make chaos ARGS='-seed %d -faults %d -orders %d'", *seed, *faults, *orders)
		}
	})
	latest := time.Now().Add(*within)
	r := startRig(t)
	all, drainRate := plan()
	r.Rules(fmt.Sprintf(`{"drain_rate": %d, "archive_after": "2s"}`, drainRate))
	c := &crowd{rig: r, seed: *seed}
	s := &schedule{t: t, seed: *seed, accepted: &c.accepted, ordersPerFault: *orders / max(1, *faults)}

	start := time.Now()
	weather(t, c, s, all, latest)
	rows, err := r.rows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	v := Check(History{Sales: c.sales, Tokens: c.tokens, Rows: rows, Losses: r.losses.spans, DrainRate: drainRate})

	for _, target := range slices.Sorted(maps.Keys(s.struck)) {
		t.Logf("%s: %v", target, s.struck[target])
	}
	t.Logf("%d faults in %s; Redis lost data %d times", s.total, time.Since(start).Round(time.Second), len(r.losses.spans))
	t.Logf("%d sales, %d orders accepted, %d answers to wait in line; in Postgres: %v", len(c.sales), v.Accepted, c.waits.Load(), v.Statuses)
	t.Logf("rejected because Redis lost claims: %d; made by a timed-out request after a refused repeat: %d", v.RejectedAfterLoss, v.Overtaken)
	t.Logf("busiest second: %d orders under a cap of %d", v.BusiestSecond, drainRate)
	for promise, lines := range v.Broken {
		t.Errorf("BROKEN %d times: %s", len(lines), promise)
		for _, line := range lines[:min(len(lines), linesShown)] {
			t.Log(line)
		}
	}
	if s.total < *faults || v.Accepted < *orders {
		t.Errorf("the run fell short of %d faults and %d orders", *faults, *orders)
	}
	if c.waits.Load() == 0 || v.Statuses["paid"] == 0 || v.Statuses["cancelled"] == 0 || v.Statuses["expired"] == 0 {
		t.Error("the run did not cover the line, payment, cancellation and expiry")
	}
}

// weather runs the sales through the faults, and then lets them settle.
func weather(t *testing.T, c *crowd, s *schedule, all []series, latest time.Time) {
	ctx, giveUp := context.WithCancel(t.Context())
	storm, calm := context.WithDeadline(ctx, latest)
	var background sync.WaitGroup
	defer background.Wait()
	defer giveUp()
	background.Go(func() { c.watchRedis(ctx) })
	background.Go(func() {
		defer calm()
		waitWhile(storm, func() bool { return (s.count() < *faults || c.accepted.Load() < int64(*orders)) && !t.Failed() })
	})
	for _, series := range all {
		c.running.Go(func() { c.sell(ctx, storm, series) })
	}
	// Kafka makes its own topic of offsets on first use, and needs all its brokers for that.
	waitWhile(storm, func() bool { return c.Count(`SELECT count(*) FROM orders`) == 0 })
	s.run(storm, c.targets())
	t.Logf("%s the faults have ended", time.Now().Format("15:04:05.000"))
	defer time.AfterFunc(settleWithin, giveUp).Stop()
	c.running.Wait()
}
