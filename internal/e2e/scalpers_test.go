package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/captcha"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
)

// solvedWork does the proof of work in a reply, and returns the body that answers it.
func solvedWork(t *testing.T, r fleettest.Reply) string {
	t.Helper()
	var challenge captcha.Challenge
	if err := json.Unmarshal(r.Body, &challenge); err != nil || challenge.Work == nil {
		t.Fatalf("no proof of work in %s", r)
	}
	return fmt.Sprintf(`{"captcha_id": %q, "captcha_answer": %q}`, challenge.ID, captcha.Solve(challenge))
}

func TestScalperDefences(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	direct, proxied := f.Ingest, f.Start("ingest", "SLUICE_TRUSTED_PROXIES=127.0.0.1")
	ingests := []*fleettest.Service{proxied, f.Start("ingest", "SLUICE_TRUSTED_PROXIES=127.0.0.1")}

	for limit, buyer := range map[string]func(i int) *fleettest.Shopper{
		"per_device": func(i int) *fleettest.Shopper { return f.Shopper("per_device", fmt.Sprint("s", i), "device", "phone") },
		"per_ip": func(i int) *fleettest.Shopper {
			return shopperFrom(f, "per_ip", fmt.Sprint("s", i), fmt.Sprintf("198.51.100.%d, 2001:db8:1:2::%x", i, i))
		},
	} {
		t.Run(limit+" is exact in a race, and Postgres holds it too", func(t *testing.T) {
			f.Sale(limit, `{"stock": 100, "`+limit+`": 3}`)
			tokens := fleettest.Crowd(40, 10, func(i int) fleettest.Reply { return fleettest.Insist(buyer(i).At(proxied).AskToken) })
			tally := fleettest.Tally(fleettest.Crowd(40, 40, func(i int) fleettest.Reply {
				return fleettest.Insist(func() fleettest.Reply { return buyer(i).At(ingests[i%2]).Order(tokens[i].Token, 1, "") })
			}))
			equal(t, "answers", fmt.Sprint(tally), "map[202:3 limit_reached:37]")
			f.AwaitDrained(limit)
			equal(t, "sold", f.Audit(limit).Sold, 3)
			equal(t, "rows in the clear", f.Count(`SELECT count(*) FROM orders WHERE device_hash || address_hash ~ 'phone|2001:db8'`), 0)

			_, err := f.DB().Exec(`
				INSERT INTO orders (id, sale_id, sale_uid, shopper_id, quantity, accepted_at, ticket, device_hash, address_hash)
				SELECT gen_random_uuid(), sale_id, sale_uid, 'another', 1, now(), '', device_hash, address_hash FROM orders WHERE sale_id = $1 LIMIT 1`, limit)
			if err == nil || !strings.Contains(err.Error(), "purchase limit") {
				t.Fatalf("a fourth row gave %v", err)
			}
			equal(t, "tightening", sale.CodeOf(f.Try(http.MethodPatch, "/v1/sales/"+limit, `{"`+limit+`": 2}`, nil)), sale.Conflict)
			f.Must(http.MethodPatch, "/v1/sales/"+limit, `{"`+limit+`": 4}`, nil)
			awaitCode(t, "", func() fleettest.Reply { return buyer(41).At(proxied).Buy(1, "") })
		})
	}

	t.Run("forwarding headers count only from trusted proxies", func(t *testing.T) {
		f.Sale("homes", `{"stock": 100, "per_ip": 1}`)
		buy := func(at *fleettest.Service) string {
			return fmt.Sprint(fleettest.Tally(fleettest.Crowd(3, 1, func(i int) fleettest.Reply {
				return shopperFrom(f, "homes", fmt.Sprint(at.URL, i), fmt.Sprint("203.0.113.", i)).At(at).Buy(1, "")
			})))
		}
		equal(t, "from a proxy", buy(proxied), "map[202:3]")
		equal(t, "from elsewhere", buy(direct), "map[202:1 limit_reached:2]")
		equal(t, "warnings", strings.Count(direct.Output(), "ignoring X-Forwarded-For"), 1)
	})

	t.Run("dropping the cookie gains nothing for free", func(t *testing.T) {
		f.Sale("cookies", `{"stock": 100, "per_device": 1}`)
		f.Shopper("cookies", "first").MustBuy()
		second := f.Shopper("cookies", "second")
		refused(t, second.Buy(1, ""), http.StatusConflict, sale.LimitReached)
		second.Header.Set("Cookie", "sluice_device=AAAAAAAAAAAAAAAA.own-made-up")
		refused(t, second.Buy(1, ""), http.StatusConflict, sale.LimitReached)

		answer := solvedWork(t, second.Do(http.MethodPost, "/v1/devices", ""))
		for i, want := range []sale.Code{"", sale.LimitReached} { // the same work earns the same device
			s := f.Shopper("cookies", fmt.Sprint("worker", i))
			cookie, _, _ := strings.Cut(s.Do(http.MethodPost, "/v1/devices", answer).Header.Get("Set-Cookie"), ";")
			s.Header.Set("Cookie", cookie)
			equal(t, "with an earned device", s.Buy(1, "").Code, want)
		}
	})

	t.Run("a sale may require claims", func(t *testing.T) {
		f.Sale("club", `{"stock": 10, "requires": {"groups": "members", "phone_verified": "true"}}`)
		for _, claims := range [][]any{{}, {"groups", "members"}, {"groups", "members", "phone_verified", false}, {"groups", []string{"staff"}, "phone_verified", true}} {
			outsider := f.Shopper("club", "outsider", claims...)
			refused(t, fleettest.Insist(outsider.AskToken), http.StatusForbidden, sale.NotEligible)
			refused(t, outsider.Do(http.MethodPost, "/captcha", ""), http.StatusForbidden, sale.NotEligible)
		}
		f.Shopper("club", "member", "groups", []string{"staff", "members"}, "phone_verified", true).MustBuy()
	})

	t.Run("a proof of work is good once, for one shopper and sale", func(t *testing.T) {
		f.Sale("work", `{"stock": 10, "captcha": "pow", "per_shopper": 5}`)
		f.Sale("other", `{"stock": 10, "captcha": "pow"}`)
		ann := f.Shopper("work", "ann")
		answer := solvedWork(t, fleettest.Insist(func() fleettest.Reply { return ann.Do(http.MethodPost, "/captcha", "") }))
		ask := func(s *fleettest.Shopper, body string) fleettest.Reply {
			return fleettest.Insist(func() fleettest.Reply { return s.Do(http.MethodPost, "/tokens", body) })
		}
		refused(t, ask(ann, "{}"), http.StatusForbidden, sale.CaptchaFailed)
		refused(t, ask(f.Shopper("work", "bob"), answer), http.StatusForbidden, sale.CaptchaFailed)
		refused(t, ask(f.Shopper("other", "ann"), answer), http.StatusForbidden, sale.CaptchaFailed)
		token := ask(ann, answer).Token
		equal(t, "the order", fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).HTTP, http.StatusAccepted)
		refused(t, ask(ann.At(proxied), answer), http.StatusForbidden, sale.CaptchaFailed)

		answer = solvedWork(t, ann.Do(http.MethodPost, "/captcha", ""))
		refused(t, ask(ann, strings.Replace(answer, `answer": "`, `answer": "9`, 1)), http.StatusForbidden, sale.CaptchaFailed)
		refused(t, ask(ann, answer), http.StatusForbidden, sale.CaptchaFailed) // a wrong guess spent it
	})

	t.Run("500 accounts on 5 devices get what 5 devices may", func(t *testing.T) {
		f.Sale("crowd", `{"stock": 1010, "per_device": 2}`)
		replies := fleettest.Crowd(1500, 50, func(i int) fleettest.Reply {
			name, device := fmt.Sprint("honest", i), fmt.Sprint("phone", i)
			if i%3 == 0 {
				name, device = fmt.Sprint("scalper", i), fmt.Sprint("farm", i%5)
			}
			return f.Shopper("crowd", name, "device", device).At(ingests[i%2]).Buy(1, "")
		})
		for i, r := range replies {
			if i%3 != 0 && r.HTTP != http.StatusAccepted {
				t.Fatalf("honest shopper %d got %s", i, r)
			}
		}
		f.AwaitDrained("crowd")
		equal(t, "honest orders", f.Count(`SELECT count(*) FROM orders WHERE shopper_id LIKE 'honest%'`), 1000)
		equal(t, "the scalper's", f.Count(`SELECT count(*) FROM orders WHERE shopper_id LIKE 'scalper%'`), 10)
	})
}
