// Package rehearse plays a crowd against a running Sluice, through the same API as real shoppers,
// and judges the promises by what Postgres stored.
package rehearse

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

const (
	loginsAtOnce = 10_000
	// stalled is how long a rehearsal waits for a Sluice that makes no progress.
	stalled = 30 * time.Second
	// A sale whose rehearsal was killed ends by itself, and is then archived.
	saleLifetime = 6 * time.Hour
)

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

func (r *rehearsal) logIn(ctx context.Context) error {
	var honest, scalpers []*shopper
	for i := range r.Shoppers {
		s := &shopper{rehearsal: r, habit: r.habit(i)}
		if r.crowd = append(r.crowd, s); s.habit == scalper {
			scalpers = append(scalpers, s)
		} else {
			honest = append(honest, s)
		}
	}
	if err := r.fetchLogins(ctx, honest, 0); err != nil {
		return err
	}
	return r.fetchLogins(ctx, scalpers, scalperDevices)
}

// fetchLogins puts the shoppers on this many devices, or each on their own if that is 0.
func (r *rehearsal) fetchLogins(ctx context.Context, shoppers []*shopper, devices int) error {
	for len(shoppers) > 0 {
		request := api.TestLoginsRequest{Count: min(len(shoppers), loginsAtOnce), Devices: devices}
		var reply api.TestLogins
		if err := r.admin.Do(ctx, http.MethodPost, "/v1/test-logins", request, &reply); err != nil {
			return err
		}
		if len(reply.Logins) != request.Count {
			return fmt.Errorf("the admin API gave %d of %d test logins", len(reply.Logins), request.Count)
		}
		for i, login := range reply.Logins {
			s := shoppers[i]
			if s.name, s.jwt, s.device = login.Shopper, login.JWT, login.Shopper; devices > 0 {
				s.device = reply.Logins[i%devices].Shopper
			}
		}
		shoppers = shoppers[request.Count:]
	}
	return nil
}

// openSale makes the sale, and sees that the shoppers' address offers it to our logins.
func (r *rehearsal) openSale(ctx context.Context) error {
	terms := sale.DefaultTerms()
	terms.Title, terms.Test, terms.Stock, terms.PerDevice = "Rehearsal", true, r.Stock, perDevice
	terms.Captcha, terms.Admission = r.Captcha, r.Admission
	terms.TokenTTL, terms.PayWithin = sale.Duration(r.TokenTTL), sale.Duration(r.PayWithin)
	// The start is well in the past, so that it does not matter whose clock is ahead.
	terms.StartsAt, terms.EndsAt = time.Now().Add(-time.Hour), new(time.Now().Add(saleLifetime))
	if err := r.surely(ctx, http.MethodPut, terms); err != nil {
		return err
	}
	for start := time.Now(); ; {
		a := r.door.send(ctx, http.MethodGet, api.SalePath(r.sale), "", nil)
		if a.State == sale.StateOpen {
			break
		}
		if a.Code == noAnswer || a.Code == notSluice || a.Code == sale.NotFound && time.Since(start) > 2*time.Second || time.Since(start) > stalled {
			return fmt.Errorf("--url does not offer the test sale (%s): it must be the shoppers' address of the Sluice that SLUICE_ADMIN_URL manages", a)
		}
		if err := retry.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	if a := r.door.send(ctx, http.MethodGet, api.SalePath(r.sale)+"/me", r.crowd[0].jwt, nil); a.Code == sale.Unauthenticated {
		return errors.New("ingest refuses the test logins: it must have the same SLUICE_SECRET as the admin API")
	}
	return nil
}

func (r *rehearsal) removeSale(ctx context.Context) error {
	if err := r.surely(ctx, http.MethodDelete, nil); err != nil && sale.CodeOf(err) != sale.NotFound {
		return fmt.Errorf("the test sale is left; remove it with `sluice sale delete %s`: %w", r.sale, err)
	}
	return nil
}

// surely makes or removes the sale even if ctx ends, since a call that was cut short could leave it behind.
func (r *rehearsal) surely(ctx context.Context, method string, request any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*stalled)
	defer cancel()
	return r.admin.Do(ctx, method, api.SalePath(r.sale), request, nil)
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

// gather reads what was stored, once the sale stands still.
func (r *rehearsal) gather(ctx context.Context, drainRate int) (*facts, error) {
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	after, err := r.rules(ctx)
	if err != nil {
		return nil, err
	}
	f := &facts{stock: r.Stock, crowd: r.crowd, drainRate: max(drainRate, after.DrainRate)}
	if drainRate == 0 || after.DrainRate == 0 {
		f.drainRate = 0
	}
	if err := r.admin.Do(ctx, http.MethodGet, api.SalePath(r.sale)+"/audit", nil, &f.audit); err != nil {
		return nil, err
	}
	lines, err := r.admin.Open(ctx, http.MethodGet, api.SalePath(r.sale)+"/outcomes", nil)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	for decoder := json.NewDecoder(lines); ; {
		var row sale.StoredOutcome
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, fmt.Errorf("read the stored orders: %w", err)
		}
		f.rows = append(f.rows, row)
	}
}

// settle waits until no order is queued or due to expire, or until their number has stopped falling.
func (r *rehearsal) settle(ctx context.Context) error {
	for last, moved := -1, time.Now(); time.Since(moved) < stalled+r.PayWithin; {
		var funnel api.Funnel
		if err := r.admin.Do(ctx, http.MethodGet, api.SalePath(r.sale)+"/funnel", nil, &funnel); err != nil {
			return err
		}
		steps := funnel.Orders[sale.Queued]
		if r.PayWithin > 0 {
			steps = 2*steps + funnel.Orders[sale.Confirmed]
		}
		if steps == 0 {
			break
		}
		if steps != last {
			last, moved = steps, time.Now()
		}
		if err := retry.Sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
