package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

const nextSecret = "a-test-secret-that-comes-next"

// rotation is SLUICE_SECRET at the start, and after each step in docs/deploy.md.
var rotation = []string{fleettest.Secret, fleettest.Secret + "," + nextSecret, nextSecret + "," + fleettest.Secret, nextSecret}

func cookieOf(r fleettest.Reply) string {
	cookie, _, _ := strings.Cut(r.Header.Get("Set-Cookie"), ";")
	return cookie
}

func TestRotatingTheSecretChangesNoMeaning(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(t, storetest.New(t), "SLUICE_GUESTS=true", "SLUICE_TRUSTED_PROXIES=127.0.0.1")
	fleet.StartAll("admin", "consumer")
	var ingests, notifiers []*fleettest.Service
	for _, secrets := range rotation {
		ingests = append(ingests, fleet.Start("ingest", "SLUICE_SECRET="+secrets))
		notifiers = append(notifiers, fleet.Start("notifier", "SLUICE_SECRET="+secrets))
	}
	run := func(name string, test func(*testing.T, *fleettest.Fleet)) {
		t.Run(name, func(t *testing.T) { test(t, fleet.For(t)) })
	}

	// Neighbouring steps run side by side, so each must read what the other signs.
	for _, steps := range [][2]int{{0, 1}, {1, 0}, {1, 2}, {2, 1}, {2, 3}, {3, 2}} {
		id, from, to := fmt.Sprint("from-", steps[0], "-to-", steps[1]), ingests[steps[0]], ingests[steps[1]]
		run("a guest buys across the steps, "+id, func(t *testing.T, f *fleettest.Fleet) {
			f.Sale(id, `{"stock": 10, "captcha": "pow"}`)
			guest := shopperFrom(f, id, "guest", fmt.Sprint("198.51.100.", 10*steps[0]+steps[1]))
			post := func(at *fleettest.Service, path, body string) fleettest.Reply {
				return fleettest.Insist(func() fleettest.Reply { return guest.At(at).Do(http.MethodPost, path, body) })
			}
			var login struct{ JWT string }
			succeeds(t, json.Unmarshal(post(from, "/v1/guests", "").Body, &login))
			guest.Header.Set("Authorization", "Bearer "+login.JWT)

			token := post(to, "/tokens", solvedWork(t, post(from, "/captcha", "")))
			equal(t, "the token", token.HTTP, http.StatusCreated)
			order := fmt.Sprintf(`{"token": %q}`, token.Token)
			placed := post(from, "/orders", order)
			equal(t, "the order", placed.HTTP, http.StatusAccepted)
			equal(t, "a repeat", post(to, "/orders", order).Ticket.Ticket, placed.Ticket.Ticket)
			for _, step := range steps {
				f.Ingest = ingests[step]
				f.Await(placed.Ticket.Ticket, sale.Confirmed)
				equal(t, "the stream's order", (<-f.Stream(notifiers[step], placed.Ticket.Ticket)).OrderID, placed.OrderID)
			}
			equal(t, "sold", f.Audit(id).Sold, 1)
		})
	}

	for limit, terms := range map[string]string{"address": `"per_ip": 1`, "device": `"per_device": 1`} {
		run("a network without cookies stays one "+limit, func(t *testing.T, f *fleettest.Fleet) {
			f.Sale(limit, `{"stock": 10, `+terms+`}`)
			shopperFrom(f, limit, "first", "203.0.113.1").MustBuy()
			for i, at := range ingests {
				refused(t, shopperFrom(f, limit, fmt.Sprint("later", i), "203.0.113.1").At(at).Buy(1, ""), http.StatusConflict, sale.LimitReached)
			}
		})
	}

	run("blocks hold, and a cookie is renewed on the way", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("blocks", `{"stock": 10, "per_device": 1}`)
		own, shared := shopperFrom(f, "blocks", "own", "203.0.113.2"), shopperFrom(f, "blocks", "shared", "203.0.113.3")
		earned := cookieOf(own.Do(http.MethodPost, "/v1/devices", solvedWork(t, own.Do(http.MethodPost, "/v1/devices", ""))))
		own.Header.Set("Cookie", earned)
		for _, cookie := range []string{earned, cookieOf(fleettest.Insist(shared.AskToken))} {
			_, device, _ := strings.Cut(cookie, ".")
			f.MustRun("block", "add", "device", device)
		}
		for _, at := range ingests {
			awaitCode(t, sale.Blocked, shared.At(at).AskToken)
			if renewed := cookieOf(awaitCode(t, sale.Blocked, own.At(at).AskToken)); renewed != "" {
				own.Header.Set("Cookie", renewed)
			}
		}
	})

	run("a place in a fair line is kept", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("line", `{"stock": 0, "admission": "fair"}`)
		for i, joined := range ingests {
			s := f.Shopper("line", fmt.Sprint("waiting", i))
			placeOf(t, s.At(joined))
			for _, at := range ingests {
				equal(t, "the position", placeOf(t, s.At(at)).Position, i+1)
			}
		}
	})

	run("a limit of the fleet starts afresh only once", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("limit", `{"stock": 10}`)
		f.MustRun("limit", "add", "daily", "--route", "me", "--key", "shopper", "--scope", "fleet", "--rate", "3", "--per", "24h")
		f.AwaitRules()
		equal(t, "the answers", tallyMe(16, func(i int) *fleettest.Shopper { return f.Shopper("limit", "ann").At(ingests[i/4]) }), "map[200:6 rate_limited:10]")
	})

	run("the last step ends what the old secret signed", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("ended", `{"stock": 10}`)
		ann := f.Shopper("ended", "ann")
		token := ann.Token()
		awaitCode(t, sale.TokenInvalid, func() fleettest.Reply { return ann.At(ingests[3]).Order(token, 1, "") })
		ticket := awaitCode(t, "", func() fleettest.Reply { return ann.At(ingests[2]).Order(token, 1, "") }).Ticket.Ticket
		equal(t, "the ticket before the last step", ann.At(ingests[2]).Do(http.MethodGet, "/v1/tickets/"+ticket, "").HTTP, http.StatusOK)
		equal(t, "the ticket after it", ann.At(ingests[3]).Do(http.MethodGet, "/v1/tickets/"+ticket, "").HTTP, http.StatusNotFound)
	})
}
