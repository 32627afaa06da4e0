package ingest

import (
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/limit"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/shed"
)

// visit is one request, with what is known of its sender so far.
type visit struct {
	w     http.ResponseWriter
	r     *http.Request
	sale  *catalog.Listing
	login identity.Login

	// These are worked out only if a limit or a block needs them.
	address netip.Addr
	device  string

	inFlight bool
}

// fixedAnswers are what the operator's modes tell a shopper who has no token yet.
var fixedAnswers = map[sale.Mode]sale.Code{
	sale.ModeReadOnly: sale.Paused,
	sale.ModeWait:     sale.GateFull,
	sale.ModeSoldOut:  sale.SoldOut,
	sale.ModeBusy:     sale.Busy,
}

// arrive is the door for a shopper on the way to a token. The cheapest refusals come first:
// a closed or sold-out sale costs no signature check and no network call, unless it has a line.
func (s *server) arrive(v *visit, route sale.Route, priority shed.Priority) error {
	now, rules := time.Now(), s.Catalog.Rules()
	if code := fixedAnswers[rules.Mode]; code != "" && admits(v.sale, v.sale.Schedule(now)) {
		return &sale.Refusal{Code: code, Detail: rules.Message}
	}
	if state := v.sale.State(now); !admits(v.sale, state) {
		return closed(v.sale, state, now)
	}
	if err := s.logIn(v); err != nil {
		return err
	}
	if err := s.enter(v, route, priority); err != nil {
		return err
	}
	if s.blocked(v, now) {
		return sale.Refuse(sale.Blocked)
	}
	if !v.login.Meets(v.sale.Requires) {
		return sale.Refuse(sale.NotEligible)
	}
	return nil
}

func closed(l *catalog.Listing, state sale.State, now time.Time) error {
	switch {
	case state == sale.StateUpcoming:
		return &sale.Refusal{Code: sale.NotStarted, RetryAfter: l.StartsAt.Sub(now)}
	case state == sale.StatePaused && !l.Paused:
		return sale.Refuse(sale.Unavailable) // Redis is being rebuilt
	}
	return sale.Refuse(state.Refusal())
}

func (s *server) logIn(v *visit) (err error) {
	if v.login, err = s.identity.Login(v.r); err == nil && v.login.TestOnly && !v.sale.Test {
		return sale.Refusef(sale.Unauthenticated, "A rehearsal's login is good only for test sales.")
	}
	return err
}

// enter applies the request limits and then the shedder, so a request that waits for its turn holds no place.
func (s *server) enter(v *visit, route sale.Route, priority shed.Priority) error {
	caller := limit.Caller{Shopper: v.login.Shopper, App: v.login.App}
	if s.limiter.Needs(route, sale.KeyAddress) {
		caller.Address = s.address(v)
	}
	if s.limiter.Needs(route, sale.KeyDevice) {
		caller.Device = s.device(v)
	}
	if err := s.limiter.Allow(v.r.Context(), route, caller); err != nil {
		return err
	}
	// The application is named in the signed login, so a caller cannot choose its priority.
	if v.login.App != "" && slices.Contains(s.Catalog.Rules().LowPriority, v.login.App) {
		priority = shed.Low
	}
	if v.inFlight = s.shedder.Enter(priority); !v.inFlight {
		return sale.Refuse(sale.Busy)
	}
	return nil
}

func (s *server) leave(v *visit) {
	if v.inFlight {
		s.shedder.Leave()
	}
}

func (s *server) blocked(v *visit, now time.Time) bool {
	list := s.blocks.Load()
	return !list.Empty() && list.Blocks(v.login.Shopper, s.device(v), s.address(v), now)
}

// buyer is who the sale's purchase limits count against.
func (s *server) buyer(v *visit) sale.Buyer {
	buyer := sale.Buyer{Shopper: v.login.Shopper}
	if v.sale.PerDevice > 0 {
		buyer.Device = seal.Pseudonym(v.sale.SaltKey, "device", s.device(v))
	}
	if v.sale.PerIP > 0 {
		buyer.Address = seal.Pseudonym(v.sale.SaltKey, "address", identity.Network(s.address(v)))
	}
	return buyer
}

func (s *server) address(v *visit) netip.Addr {
	if !v.address.IsValid() {
		v.address = s.identity.Address(v.r)
	}
	return v.address
}

func (s *server) device(v *visit) string {
	if v.device == "" {
		// Only a POST sets the cookie, since a CDN may share the reply to a GET.
		var w http.ResponseWriter
		if v.r.Method == http.MethodPost {
			w = v.w
		}
		v.device = s.identity.Device(w, v.r, v.login)
	}
	return v.device
}
