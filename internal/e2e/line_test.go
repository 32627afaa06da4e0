package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// lineReply holds what the shoppers' routes say about the line and the captcha.
type lineReply struct {
	sale.Waiting
	Line   *sale.Waiting `json:"line"`
	Epoch  string        `json:"line_epoch"`
	ID     string        `json:"id"`
	Answer string        `json:"answer"`
}

func readLine(t *testing.T, r fleettest.Reply, status int) (reply lineReply) {
	t.Helper()
	if err := json.Unmarshal(r.Body, &reply); err != nil || r.HTTP != status {
		t.Fatalf("got %s, want %d", r, status)
	}
	return reply
}

func placeOf(t *testing.T, s *fleettest.Shopper) sale.Waiting {
	t.Helper()
	return readLine(t, fleettest.Insist(s.AskToken), http.StatusAccepted).Waiting
}

func awaitTurn(t *testing.T, s *fleettest.Shopper) (token string) {
	t.Helper()
	storetest.Eventually(t, "it is the turn of "+s.Name, func() bool {
		token = s.AskToken().Token
		return token != ""
	})
	return token
}

func TestFairLine(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	second := f.Start("ingest")
	change := func(id, terms string) { f.Must(http.MethodPatch, api.SalePath(id), terms, nil) }

	t.Run("one place a shopper, drawn at the opening", func(t *testing.T) {
		f.Sale("draw", `{"stock": 0, "admission": "fair", "starts_at": "2999-01-01T00:00:00Z"}`)
		var crowd []*fleettest.Shopper
		for i := range 20 {
			crowd = append(crowd, f.Shopper("draw", fmt.Sprint("early-", i)))
			r := fleettest.Insist(crowd[i].AskToken)
			place := readLine(t, r, http.StatusAccepted)
			equal(t, "before the opening", fmt.Sprint(place.Status, place.Position, place.Chance), fmt.Sprint("waiting", 0, sale.ChanceUnknown))
			equal(t, "Retry-After", r.Header.Get("Retry-After"), strconv.Itoa(place.RetryAfter))
		}
		change("draw", fmt.Sprintf(`{"starts_at": %q}`, time.Now().Format(time.RFC3339)))
		storetest.Eventually(t, "the sale opens", func() bool { return placeOf(t, crowd[0]).Position > 0 && placeOf(t, crowd[0].At(second)).Position > 0 })

		var positions []int
		for _, s := range crowd {
			place := placeOf(t, s.At(second))
			equal(t, "position in /me", readLine(t, s.Do(http.MethodGet, "/me", ""), http.StatusOK).Line.Position, place.Position)
			equal(t, "chance without stock", place.Chance, sale.ChanceSmall)
			positions = append(positions, place.Position)
		}
		equal(t, "in the order of arrival", slices.IsSorted(positions), false)
		equal(t, "distinct positions", len(slices.Compact(slices.Sorted(slices.Values(positions)))), 20)

		late := f.Shopper("draw", "late")
		equal(t, "a place before joining", readLine(t, late.Do(http.MethodGet, "/me", ""), http.StatusOK).Line, nil)
		equal(t, "a late arrival's position", placeOf(t, late).Position, 21)
		equal(t, "waiting", f.AwaitDrained("draw").Waiting, 21)
		if list := f.MustRun("sale", "list"); !strings.Contains(strings.ToLower(list), "in line") || !strings.Contains(list, " 21") {
			t.Errorf("the list does not show the line:\n%s", list)
		}
		equal(t, "a change of admission", sale.CodeOf(f.Try(http.MethodPatch, api.SalePath("draw"), `{"admission": "first_come"}`, nil)), sale.Conflict)
	})

	t.Run("a unit that comes back goes to the next in line", func(t *testing.T) {
		f.Sale("back", `{"stock": 1, "admission": "fair"}`)
		buyer, next, eager := f.Shopper("back", "buyer"), f.Shopper("back", "next"), f.Shopper("back", "eager")
		ticket := f.Await(buyer.Order(awaitTurn(t, buyer), 1, "").Ticket.Ticket, sale.Confirmed)
		equal(t, "positions", [2]int{placeOf(t, next).Position, placeOf(t, eager).Position}, [2]int{1, 2})

		f.Must(http.MethodPost, fmt.Sprint("/v1/orders/", ticket.OrderID, "/cancel"), "", nil)
		storetest.Eventually(t, "the line moves", func() bool { return placeOf(t, eager).Position == 1 })
		equal(t, "the next one's order", next.Order(next.Token(), 1, "").HTTP, http.StatusAccepted)
		change("back", `{"stock": 2}`)
		equal(t, "the order after a restock", eager.Order(awaitTurn(t, eager), 1, "").HTTP, http.StatusAccepted)
	})

	t.Run("the stock sells when nine in ten close the tab", func(t *testing.T) {
		f.Sale("tabs", `{"stock": 0, "admission": "fair", "token_ttl": "3s"}`)
		var staying []*fleettest.Shopper
		for i := range 100 {
			s := f.Shopper("tabs", fmt.Sprint("tab-", i))
			if placeOf(t, s); i%10 == 9 {
				staying = append(staying, s)
			}
		}
		change("tabs", `{"stock": 5}`)
		storetest.Eventually(t, "the stock is sold", func() bool {
			for _, s := range staying {
				if token := s.AskToken().Token; token != "" {
					s.Order(token, 1, "")
				}
			}
			return f.Count(`SELECT count(*) FROM orders WHERE sale_id = 'tabs'`) == 5
		})
		f.AwaitDrained("tabs")
		equal(t, "sold", f.Audit("tabs").Sold, 5)
	})

	t.Run("a turn in a sale without limits buys at most ten units", func(t *testing.T) {
		f.Sale("bulk", `{"stock": 20, "admission": "fair", "per_shopper": 0}`)
		a, b := f.Shopper("bulk", "a"), f.Shopper("bulk", "b")
		first, later := awaitTurn(t, a), awaitTurn(t, b)
		refused(t, b.Order(later, 11, ""), http.StatusConflict, sale.LimitReached)
		equal(t, "the orders", [2]int{b.Order(later, 10, "").HTTP, a.Order(first, 10, "").HTTP}, [2]int{202, 202})
	})

	t.Run("a lost line says so and is joined again", func(t *testing.T) {
		f.Sale("lost", `{"stock": 0, "admission": "fair", "captcha": "image", "test": true}`)
		var logins api.TestLogins
		f.Must(http.MethodPost, "/v1/test-logins", `{"count": 1}`, &logins)
		s := f.Shopper("lost", logins.Logins[0].Shopper)
		s.Header.Set("Authorization", "Bearer "+logins.Logins[0].JWT)
		epoch := func() string { return readLine(t, s.Do(http.MethodGet, "", ""), http.StatusOK).Epoch }
		join := func() {
			refused(t, fleettest.Insist(s.AskToken), http.StatusForbidden, sale.CaptchaFailed)
			c := readLine(t, fleettest.Insist(func() fleettest.Reply { return s.Do(http.MethodPost, "/captcha", "") }), http.StatusCreated)
			answer := fmt.Sprintf(`{"captcha_id": %q, "captcha_answer": %q}`, c.ID, c.Answer)
			readLine(t, fleettest.Insist(func() fleettest.Reply { return s.Do(http.MethodPost, "/tokens", answer) }), http.StatusAccepted)
			equal(t, "position", placeOf(t, s).Position, 1)
		}
		before := epoch()
		join()
		equal(t, "the epoch after joining", epoch(), before)
		f.EmptyRedis()
		storetest.Eventually(t, "the epoch is another", func() bool { return epoch() != before && epoch() != "" })
		join()
	})

	t.Run("a full line refuses newcomers only", func(t *testing.T) {
		f.Sale("full", `{"stock": 0, "admission": "fair"}`)
		inside, n := f.Shopper("full", "inside"), 0
		placeOf(t, inside)
		f.Rules(`{"max_line": 1}`)
		r := awaitCode(t, sale.LineFull, func() fleettest.Reply {
			n++
			return f.Shopper("full", fmt.Sprint("newcomer-", n)).AskToken()
		})
		refused(t, r, http.StatusTooManyRequests, sale.LineFull)
		equal(t, "position", placeOf(t, inside).Position, 1)
	})
}
