//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A series is one kind of sale. When one sells out, the next opens.
type series struct {
	name       string
	stock      map[string]int
	perShopper int
	holds      bool
	fair       bool
	// atOnce shoppers are at the door together, and at most perSecond arrive.
	atOnce, perSecond int
}

// crowd runs the sales, and keeps what everyone was told.
type crowd struct {
	*rig
	seed            uint64
	shoppers        atomic.Uint64
	accepted, waits atomic.Int64
	running         sync.WaitGroup

	mu     sync.Mutex
	sales  []Sale
	tokens []*Token
}

// drop is one sale while it runs.
type drop struct {
	*crowd
	Sale
	holds     bool
	path      string
	variants  []string
	following sync.WaitGroup
	closing   atomic.Bool
}

func (c *crowd) record(token *Token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens = append(c.tokens, token)
}

// sell opens one sale after another until storm ends. Each goes on until it is sold to the last unit, or ctx ends.
func (c *crowd) sell(ctx, storm context.Context, s series) {
	arrivals := rate.NewLimiter(rate.Limit(s.perSecond), s.atOnce)
	for n := 1; storm.Err() == nil; n++ {
		d := &drop{
			crowd: c, Sale: Sale{ID: fmt.Sprint(s.name, "-", n), Stock: s.stock, PerShopper: s.perShopper, MadeAt: time.Now()},
			holds: s.holds, variants: slices.Sorted(maps.Keys(s.stock)),
		}
		d.path = "/v1/sales/" + d.ID
		if r := c.operate(ctx, http.MethodPut, d.path, s.terms()); r.transient() || r.Code != "" {
			c.T.Errorf("cannot make sale %s: %+v", d.ID, r)
			return
		}
		d.rush(ctx, s.atOnce, arrivals)
		if s.holds || s.fair {
			d.close(ctx)
		} else {
			c.running.Go(func() { d.close(ctx) })
		}
	}
}

func (s series) terms() string {
	stock := fmt.Sprint(`"stock":`, s.stock[""])
	if len(s.stock) > 1 {
		variants, _ := json.Marshal(s.stock)
		stock = `"variants":` + string(variants)
	}
	terms := fmt.Sprintf(`{%s,"per_shopper":%d,"captcha":"none","token_ttl":"10s","gate_multiple":20`, stock, s.perShopper)
	if s.holds {
		terms += fmt.Sprintf(`,"pay_within":%q`, payWithin)
	}
	if s.fair {
		terms += fmt.Sprintf(`,"admission":"fair","starts_at":%q`, time.Now().Add(2*time.Second).Format(time.RFC3339))
	}
	return terms + "}"
}

// rush sends shoppers until they are turned away.
func (d *drop) rush(ctx context.Context, atOnce int, arrivals *rate.Limiter) {
	// Shoppers come in waves, which is what makes them race.
	wave := (atOnce + 3) / 4
	places := make(chan struct{}, atOnce)
	var over atomic.Bool
	var visits sync.WaitGroup
	for !over.Load() && arrivals.WaitN(ctx, wave) == nil {
		for range wave {
			places <- struct{}{}
			visits.Go(func() {
				if !d.newShopper().visit(ctx) {
					over.Store(true)
				}
				<-places
			})
		}
	}
	visits.Wait()
}

// close sells whatever comes back until Postgres holds every unit for good, audits the sale, and ends it.
func (d *drop) close(ctx context.Context) {
	for settled := false; !settled && ctx.Err() == nil; pause(ctx, 500*time.Millisecond) {
		d.following.Wait()
		d.closing.Store(true)
		r := d.newShopper().send(http.MethodGet, d.path, "")
		if r.State == "open" {
			d.rush(ctx, min(2*r.Remaining+1, 200), rate.NewLimiter(1000, 200))
		}
		d.Remaining, settled = r.Remaining, r.State == "sold_out" && d.soldForGood(ctx)
	}
	d.following.Wait()
	d.mu.Lock()
	d.sales = append(d.sales, d.Sale)
	d.mu.Unlock()

	// An audit during a fault rightly finds differences. They must be gone by the time that ctx ends.
	var audit reply
	for !audit.OK {
		var latest reply
		if d.Admin.Do(ctx, http.MethodGet, d.path+"/audit", nil, &latest) == nil {
			audit = latest
		}
		if !audit.OK && !pause(ctx, 3*time.Second) {
			d.T.Errorf("sale %s never passed its audit: %q", d.ID, audit.Problems)
			return
		}
	}
	// If the answer is lost, the sale may be archived before the repeat, which is then a conflict.
	r := d.operate(ctx, http.MethodPatch, d.path, fmt.Sprintf(`{"ends_at":%q}`, time.Now().Format(time.RFC3339Nano)))
	if r.HTTP != http.StatusOK && d.operate(ctx, http.MethodGet, d.path, "").State != "ended" {
		d.T.Errorf("cannot end sale %s: %+v", d.ID, r)
	}
}

func (d *drop) soldForGood(ctx context.Context) bool {
	var unsold int
	err := d.DB().GetContext(ctx, &unsold, `
		SELECT coalesce(-sum(quantity), 0) FROM orders WHERE sale_id = $1 AND (status = 'paid' OR status = 'confirmed' AND pay_by IS NULL)`, d.ID)
	for _, units := range d.Stock {
		unsold += units
	}
	return err == nil && unsold <= 0
}
