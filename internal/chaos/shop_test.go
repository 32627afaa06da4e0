//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
)

const payWithin = 6 * time.Second

// checkOut plays the shop's back end for one confirmed order. Once the rush is over all pay, so that the sale can end.
func (s *shopper) checkOut(ctx context.Context, token *Token, ticket reply) {
	call := func(c Call, body string) {
		r := s.operate(ctx, http.MethodPost, "/v1/orders/"+ticket.OrderID+"/"+c.Action, body)
		c.Code = r.Code
		if r.transient() {
			c.Code = "no answer"
		}
		token.Calls = append(token.Calls, c)
	}
	pay := func() {
		ref := "payment-" + ticket.OrderID
		call(Call{Action: "pay", PaymentRef: ref}, fmt.Sprintf(`{"payment_ref":%q}`, ref))
	}
	extend := func() {
		later := time.Now().Add(2 * payWithin).Truncate(time.Second)
		call(Call{Action: "extend", PayBy: later}, fmt.Sprintf(`{"pay_by":%q}`, later.Format(time.RFC3339)))
	}
	cancel := func() { call(Call{Action: "cancel"}, "{}") }
	dither := func() { pause(ctx, time.Until(ticket.PayBy)) }

	habits := [][]func(){{pay}, {pay, pay}, {dither, pay}, {extend, dither, pay}, {extend}, {cancel}, {pay, cancel}, {}}
	if s.closing.Load() {
		habits = habits[:1]
	}
	for _, step := range habits[s.random.IntN(len(habits))] {
		step()
	}
}

// operate repeats a call to the admin API until it is answered.
func (r *rig) operate(ctx context.Context, method, path, body string) reply {
	for tries := 0; ; tries++ {
		if answer := r.members["admin"][0].door.send(method, path, fleettest.AdminToken, body); !answer.transient() || !backOff(ctx, tries) {
			return answer
		}
	}
}
