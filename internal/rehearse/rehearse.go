// Package rehearse plays a crowd against a running Sluice, through the same API as real shoppers,
// and judges the promises by what Postgres stored.
package rehearse

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// stalled is how long a rehearsal waits for a Sluice that makes no progress.
const stalled = 30 * time.Second

type rehearsal struct {
	*Plan
	admin *api.Client
	sale  string
	door  *door
	meter *meter
	crowd []*shopper
	// hope ends once the crowd holds all the stock. A fair sale's line stays open as a waiting list, so it never says "sold out".
	hope    context.Context
	endHope context.CancelFunc
}

// Run makes a test sale, plays the crowd and removes the sale again, even if ctx ends. It calls progress each second.
func Run(ctx context.Context, plan *Plan, admin *api.Client, progress func(Progress)) (report *Report, err error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	r := &rehearsal{Plan: plan, admin: admin, sale: "rehearsal-" + strings.ToLower(rand.Text()[:8]), meter: newMeter()}
	r.door = newDoor(plan, r.meter)
	defer r.door.client.CloseIdleConnections()

	before, err := r.rules(ctx)
	if err != nil {
		return nil, err
	}
	if before.Mode != sale.ModeNormal || before.DrainPaused {
		return nil, errors.New("nothing could be sold under the present rules: run `sluice rules set mode=normal drain_paused=false`")
	}
	if err := r.logIn(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = errors.New("the rehearsal was interrupted")
		}
		err = errors.Join(err, r.removeSale(ctx))
	}()
	if err := r.openSale(ctx); err != nil {
		return nil, err
	}
	r.play(ctx, progress)
	facts, err := r.gather(ctx, before.DrainRate)
	if err != nil {
		return nil, err
	}
	return r.report(facts), nil
}

func (r *rehearsal) rules(ctx context.Context) (rules sale.Rules, err error) {
	err = r.admin.Do(ctx, http.MethodGet, "/v1/rules", nil, &rules)
	return rules, err
}

// play sends each shopper in on schedule, and returns when the last has left.
func (r *rehearsal) play(ctx context.Context, progress func(Progress)) {
	start, stop := r.meter.watch(progress)
	defer stop()
	r.hope, r.endHope = context.WithCancel(ctx)
	defer r.endHope()
	var present sync.WaitGroup
	for i, s := range r.crowd {
		due := start.Add(r.arrival(i))
		if wait := time.Until(due); wait > 0 && retry.Sleep(ctx, wait) != nil {
			break
		}
		present.Go(func() {
			r.meter.arrive(time.Since(due))
			r.meter.leave(s.shop(ctx))
		})
	}
	present.Wait()
}
