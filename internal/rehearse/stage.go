package rehearse

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

const (
	loginsAtOnce = 10_000
	// A sale whose rehearsal was killed ends by itself, and is then archived.
	saleLifetime = 6 * time.Hour
)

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

// fetchLogins puts all of them on this many devices, or each on their own if that is 0.
func (r *rehearsal) fetchLogins(ctx context.Context, all []*shopper, devices int) error {
	for shoppers := range slices.Chunk(all, loginsAtOnce) {
		request := api.TestLoginsRequest{Count: len(shoppers), Devices: devices}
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
