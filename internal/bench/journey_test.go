//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/captcha"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
)

// BenchmarkJourney takes a crowd through the default captcha, a token and an order to a poll that says confirmed.
// Answers are worked out beforehand. The time holds the uncapped drain, and the floor answers the same four requests.
func BenchmarkJourney(b *testing.B) {
	const crowd = briefRound / 2
	at := plain.start(b)
	at.Rules(`{"drain_rate": 0}`)
	drop, maker := at.Sale("drop", at.terms(sale.DefaultTerms().Captcha)), captcha.New(at.d.keys)
	at.AwaitRules()

	floors := map[string]string{}
	var bare, ours float64
	step := func(route string, requests []request) {
		if floors[route] == "" {
			floors[route] = floor(b, at.send(requests[0]))
		}
		metric := fmt.Sprintf(`sluice_requests_total{code="ok",route=%q}`, route)
		before := at.Ingest.Metric(metric)
		ours += crowd / load(b, at.Ingest.URL, connections, requests)
		if route == "orders" {
			ours += millis(func() { at.AwaitDrained("drop") }) / 1000
		}
		if got := int(at.Ingest.Metric(metric) - before); got < len(requests)-2*connections {
			b.Fatalf("only %d of %d requests for %s succeeded", got, len(requests), route)
		}
		bare += crowd / load(b, floors[route], connections, requests)
	}

	var rates, ratios []float64
	for range rounds {
		bare, ours = 0, 0
		var challenges, answers, polls []request
		for range crowd {
			shopper := at.d.shopper()
			c, login := must(maker.Draw(&drop.Sale, shopper, true)), fleettest.Login(shopper)
			challenges = append(challenges, request{http.MethodPost, "/v1/sales/drop/captcha", login, ""})
			answers = append(answers, request{http.MethodPost, "/v1/sales/drop/tokens", login, answer(c)})
		}
		step("captcha", challenges)
		step("tokens", answers)
		// wrk keeps no replies, but the gate hands the same shoppers their tokens again.
		at.d.shoppers -= crowd
		step("orders", ordering(at.d, crowd))
		var tickets []string
		if err := at.DB().Select(&tickets, `SELECT ticket FROM orders ORDER BY created_at DESC LIMIT $1`, crowd); err != nil {
			b.Fatal(err)
		}
		for _, ticket := range tickets {
			polls = append(polls, request{method: http.MethodGet, path: "/v1/tickets/" + ticket})
		}
		step("tickets", polls)
		rates, ratios = append(rates, crowd/ours), append(ratios, bare/ours)
	}
	if sold := at.AwaitDrained("drop").Sold; sold < rounds*(crowd-connections) {
		b.Fatalf("only %d orders were confirmed", sold)
	}
	report(b, "shoppers/s", median(rates))
	b.ReportMetric(median(ratios), "of-floor")
}

func answer(c captcha.Challenge) string {
	return fmt.Sprintf(`{"captcha_id":%q,"captcha_answer":%q}`, c.ID, captcha.Solve(c))
}

// BenchmarkOneJourney times one shopper on an idle system, from the challenge to the pushed confirmation. A proof of work
// is solved here, in Go. A picture comes with its answer, as in a rehearsal, so a person's reading is not in the time.
func BenchmarkOneJourney(b *testing.B) {
	f := fleettest.Start(b)
	for _, kind := range []sale.Captcha{sale.CaptchaImage, sale.CaptchaPow} {
		f.Sale(string(kind), fmt.Sprintf(`{"stock": 1000, "test": true, "captcha": %q}`, kind))
		var crowd api.TestLogins
		f.Must(http.MethodPost, "/v1/test-logins", `{"count": 50}`, &crowd)
		var times []float64
		for _, login := range crowd.Logins {
			shopper := f.Shopper(string(kind), login.Shopper)
			shopper.Header.Set("Authorization", "Bearer "+login.JWT)
			times = append(times, millis(func() {
				var c captcha.Challenge
				if err := json.Unmarshal(shopper.Do(http.MethodPost, "/captcha", "").Body, &c); err != nil {
					b.Fatal(err)
				}
				order := shopper.Order(shopper.Do(http.MethodPost, "/tokens", answer(c)).Token, 1, "")
				for ticket := range f.Stream(nil, order.Ticket.Ticket) {
					if ticket.Status == sale.Confirmed {
						return
					}
				}
				b.Fatalf("no confirmation came for %s", order)
			}))
		}
		report(b, "ms-"+string(kind), median(times))
	}
}
