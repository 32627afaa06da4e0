package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/captcha"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// How a visit can end, besides a refusal's code or an order's status.
const (
	closedTab = "closed_tab"
	gaveUp    = "gave_up"
	leftLine  = "left_line"
)

// shopper is one person, with a note of all that Sluice told them.
type shopper struct {
	*rehearsal
	habit             habit
	name, device, jwt string
	arrived           time.Time

	tries       []try
	toldSoldOut bool
}

// try is what came of one token.
type try struct {
	// orders are the different orders that were accepted for it, which should be one at most.
	orders []uuid.UUID
	// unsure is true if a request for it may have been taken without our hearing so.
	unsure bool
}

// shop is one visit, from the captcha to paying. It returns how the visit ended.
func (s *shopper) shop(ctx context.Context) string {
	s.arrived = time.Now()
	a := s.buy(ctx)
	switch {
	case a.inLine():
		return leftLine
	case a.passing():
		return gaveUp
	case a.Code != "":
		return string(a.Code)
	case s.habit == leavesToken || s.habit == leavesOrder:
		return closedTab
	}
	if s.habit == scalper {
		s.buy(ctx) // one is never enough
	}
	status := s.await(ctx, a)
	if status != sale.Confirmed {
		return cmp.Or(string(status), gaveUp)
	}
	s.meter.confirm(time.Since(s.arrived))
	if rand.N(100) < s.Payers && s.pay(ctx, a.OrderID) {
		return string(sale.Paid)
	}
	return string(sale.Confirmed)
}

// buy returns the accepted order, or the answer that ended the attempt.
func (s *shopper) buy(ctx context.Context) (a answer) {
	for {
		if a = s.token(ctx); a.Token != "" && s.habit != leavesToken {
			a = s.order(ctx, a.Token)
		}
		s.toldSoldOut = s.toldSoldOut || a.Code == sale.SoldOut
		if a.Code != sale.TokenExpired && a.Code != sale.CaptchaFailed || !s.pause(ctx, 0) {
			return a
		}
	}
}

func (s *shopper) token(ctx context.Context) answer {
	var request struct {
		ID     string `json:"captcha_id,omitempty"`
		Answer string `json:"captcha_answer,omitempty"`
	}
	if s.Captcha != sale.CaptchaNone {
		a := s.insist(ctx, func() answer { return s.post(ctx, "captcha", nil) })
		var challenge captcha.Challenge
		if a.Code != "" || json.Unmarshal(a.body, &challenge) != nil {
			a.Code = cmp.Or(a.Code, notSluice)
			return a
		}
		request.ID, request.Answer = challenge.ID, captcha.Solve(challenge)
	}
	for {
		a := s.insist(ctx, func() answer { return s.post(ctx, "tokens", request) })
		if !a.inLine() || !s.pause(s.hope, cmp.Or(a.RetryAfter, 1)) {
			return a
		}
		request.ID, request.Answer = "", "" // a place in line needs no second captcha
	}
}

func (s *shopper) order(ctx context.Context, token string) answer {
	var t try
	defer func() { s.tries = append(s.tries, t) }()
	return s.insist(ctx, func() answer {
		answers := make([]answer, 1, 2)
		if s.hasty() {
			answers = answers[:2]
		}
		var clicks sync.WaitGroup
		for i := range answers {
			clicks.Go(func() { answers[i] = s.post(ctx, "orders", map[string]string{"token": token}) })
		}
		clicks.Wait()

		best := answers[0]
		for _, a := range answers {
			t.unsure = t.unsure || a.unsure()
			if a.Code == "" && !slices.Contains(t.orders, a.OrderID) {
				t.orders = append(t.orders, a.OrderID)
				if s.meter.accept() >= s.Stock {
					s.endHope()
				}
			}
			if a.Code == "" || best.Code != "" && a.unsure() {
				best = a
			}
		}
		return best
	})
}

// await polls the ticket until it has left the queue. It returns "" if the shopper's patience ends first.
func (s *shopper) await(ctx context.Context, a answer) sale.Status {
	path := "/v1/tickets/" + a.Ticket
	for wait := 0.1; a.Code != "" || a.status() == sale.Queued; wait = min(2*wait, 2) {
		if !s.pause(ctx, max(wait, a.pollAfter())) {
			return ""
		}
		a = s.door.ask(ctx, "tickets", http.MethodGet, path, "", nil)
	}
	return a.status()
}

// pay plays the shop's back end.
func (s *shopper) pay(ctx context.Context, order uuid.UUID) bool {
	a := s.door.count("pay", func() answer {
		ctx, cancel := context.WithTimeout(ctx, stalled)
		defer cancel()
		payment := api.Payment{PaymentRef: "rehearsal-" + order.String()}
		if err := s.admin.Do(ctx, http.MethodPost, api.OrderPath(order.String())+"/pay", payment, nil); err != nil {
			return answer{Code: cmp.Or(sale.CodeOf(err), noAnswer)}
		}
		return answer{}
	})
	return a.Code == ""
}

func (s *shopper) post(ctx context.Context, step string, request any) answer {
	return s.door.ask(ctx, step, http.MethodPost, api.SalePath(s.sale)+"/"+step, s.jwt, request)
}

// insist repeats a request while that may help, and while patience lasts.
func (s *shopper) insist(ctx context.Context, ask func() answer) answer {
	for {
		if a := ask(); !a.passing() || !s.pause(ctx, cmp.Or(a.RetryAfter, 1)) {
			return a
		}
	}
}

// pause waits as told, or less if the shopper is hasty. It reports whether they go on.
func (s *shopper) pause(ctx context.Context, seconds float64) bool {
	if s.hasty() {
		seconds = min(seconds, 0.1+0.4*rand.Float64())
	}
	wait := time.Duration(seconds * float64(time.Second))
	return time.Since(s.arrived)+wait < s.Patience && retry.Sleep(ctx, wait) == nil && ctx.Err() == nil
}

func (s *shopper) hasty() bool { return s.habit == impatient || s.habit == scalper }
