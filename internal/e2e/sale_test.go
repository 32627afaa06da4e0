package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/captcha"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestKafkaCrowdBuysExactlyTheStock(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	ingests := []*fleettest.Service{f.Ingest, f.Start("ingest")}
	f.Sale("drop", `{"stock": 1000}`)

	replies := fleettest.Crowd(20_000, 200, func(i int) fleettest.Reply {
		return f.Shopper("drop", fmt.Sprint("shopper-", i)).At(ingests[i%2]).Buy(1, "")
	})
	tally := fleettest.Tally(replies)
	equal(t, "accepted", tally["202"], 1000)
	equal(t, fmt.Sprint("refused for stock in ", tally), tally["sold_out"]+tally["gate_full"], 19_000)
	for _, r := range replies {
		if r.HTTP == http.StatusAccepted {
			f.Await(r.Ticket.Ticket, sale.Confirmed)
		}
	}
	equal(t, "shoppers with a row", f.Count(`SELECT count(DISTINCT shopper_id) FROM orders WHERE status = 'confirmed'`), 1000)
	equal(t, "outcomes", f.Count(`SELECT count(*) FROM outcomes`), 1000)
	equal(t, "sold", f.Audit("drop").Sold, 1000)
}

func TestKafkaOrdering(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	second := f.Start("ingest")
	run := func(name string, test func(t *testing.T, f *fleettest.Fleet)) {
		t.Run(name, func(t *testing.T) { test(t, f.For(t)) })
	}

	run("two orders of three for a stock of five", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("five", `{"stock": 5, "per_shopper": 3}`)
		shoppers := []*fleettest.Shopper{f.Shopper("five", "ann"), f.Shopper("five", "bob").At(second)}
		tokens := []string{shoppers[0].Token(), shoppers[1].Token()}
		replies := fleettest.Crowd(2, 2, func(i int) fleettest.Reply {
			return fleettest.Insist(func() fleettest.Reply { return shoppers[i].Order(tokens[i], 3, "") })
		})
		equal(t, "answers", fmt.Sprint(fleettest.Tally(replies)), "map[202:1 not_enough_stock:1]")
		loser := slices.IndexFunc(replies, func(r fleettest.Reply) bool { return r.HTTP != http.StatusAccepted })
		f.Await(shoppers[loser].Order(tokens[loser], 2, "").Ticket.Ticket, sale.Confirmed)
		equal(t, "sold", f.AwaitDrained("five").Sold, 5)
	})

	run("one token sent fifty times at once to two ingests", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("fifty", `{"stock": 10, "per_shopper": 0}`)
		ann := f.Shopper("fifty", "cat")
		token, ingests := ann.Token(), []*fleettest.Service{f.Ingest, second}
		replies := fleettest.Crowd(50, 50, func(i int) fleettest.Reply {
			return fleettest.Insist(func() fleettest.Reply { return ann.At(ingests[i%2]).Order(token, 1, "") })
		})
		for _, r := range replies {
			equal(t, "status", r.HTTP, http.StatusAccepted)
			equal(t, "ticket", r.Ticket.Ticket, replies[0].Ticket.Ticket)
		}
		equal(t, "remaining", f.AwaitDrained("fifty").Remaining, 9)
		equal(t, "rows", f.Count(`SELECT count(*) FROM orders WHERE sale_id = 'fifty'`), 1)
	})

	run("one shopper who tries a hundred times leaves the rest to others", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("greedy", `{"stock": 10}`)
		tickets := map[string]bool{}
		for _, r := range fleettest.Crowd(100, 10, func(int) fleettest.Reply { return f.Shopper("greedy", "dan").Buy(1, "") }) {
			if r.HTTP == http.StatusAccepted {
				tickets[r.Ticket.Ticket] = true
			} else {
				refused(t, r, http.StatusConflict, sale.LimitReached)
			}
		}
		equal(t, "the greedy shopper's tickets", len(tickets), 1)
		f.Fill("greedy", 9)
		equal(t, "sold", f.AwaitDrained("greedy").Sold, 10)
	})

	run("a repeat gets its ticket after sell-out, a pause, the token's expiry and the end", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("last", `{"stock": 1, "token_ttl": "2s"}`)
		eve, late := f.Shopper("last", "eve"), f.Shopper("last", "late")
		unused, token := late.Token(), ""
		first := awaitCode(t, "", func() fleettest.Reply {
			token = eve.Token()
			return fleettest.Insist(func() fleettest.Reply { return eve.Order(token, 1, "") })
		})
		equal(t, "location", first.Header.Get("Location"), "/v1/tickets/"+first.Ticket.Ticket)
		repeat := func() {
			t.Helper()
			again := fleettest.Insist(func() fleettest.Reply { return eve.Order(token, 1, "") })
			equal(t, "status", again.HTTP, http.StatusAccepted)
			equal(t, "ticket", again.Ticket.Ticket, first.Ticket.Ticket)
		}
		tryUnused := func() fleettest.Reply { return late.Order(unused, 1, "") }
		awaitCode(t, sale.SoldOut, eve.AskToken)
		repeat()
		awaitCode(t, sale.TokenExpired, tryUnused)
		repeat()
		f.MustRun("sale", "pause", "last")
		awaitCode(t, sale.Paused, tryUnused)
		repeat()
		f.MustRun("sale", "update", "last", "--ends-at", "now")
		awaitCode(t, sale.Ended, tryUnused)
		repeat()
		refused(t, eve.Order(token, 2, ""), http.StatusConflict, sale.TokenUsed)
	})

	run("the gate holds five tokens a unit, one a shopper", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("gate", `{"stock": 2}`)
		ask := func(i int) fleettest.Reply { return fleettest.Insist(f.Shopper("gate", fmt.Sprint("g", i)).AskToken) }
		replies := fleettest.Crowd(30, 30, ask)
		equal(t, "answers", fmt.Sprint(fleettest.Tally(replies)), "map[201:10 gate_full:20]")
		for i, again := range fleettest.Crowd(30, 30, ask) {
			equal(t, "the token when asked again", again.Token, replies[i].Token)
			equal(t, "Retry-After is sent", again.Header.Get("Retry-After") != "", again.Token == "")
		}
	})

	run("a hoarded token comes back when it expires", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("hoard", `{"stock": 1, "gate_multiple": 1, "token_ttl": "1s"}`)
		f.Shopper("hoard", "hoarder").Token()
		awaitCode(t, "", f.Shopper("hoard", "patient").AskToken)
	})

	run("a token that met a sold-out variant gives up its place and may try another", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("boots", `{"variants": {"42": 1, "43 ½": 1}, "gate_multiple": 1, "price": 500, "currency": "JPY"}`)
		fay, gus, hal := f.Shopper("boots", "fay"), f.Shopper("boots", "gus"), f.Shopper("boots", "hal")
		token := gus.Token()
		equal(t, "fay's order", fay.Buy(1, "42").HTTP, http.StatusAccepted)
		refused(t, hal.AskToken(), http.StatusTooManyRequests, sale.GateFull)
		refused(t, gus.Order(token, 1, "42"), http.StatusConflict, sale.SoldOut)
		hal.Token()
		equal(t, "variant", f.Await(gus.Order(token, 1, "43 ½").Ticket.Ticket, sale.Confirmed).Variant, "43 ½")
		equal(t, "rows", f.Count(`SELECT count(*) FROM orders WHERE shopper_id = 'gus' AND variant = '43 ½' AND unit_price = 500 AND currency = 'JPY'`), 1)
	})

	run("a picture takes one answer", func(t *testing.T, f *fleettest.Fleet) {
		f.Sale("picture", `{"stock": 5, "captcha": "image", "per_shopper": 2, "test": true}`)
		var logins api.TestLogins
		f.Must(http.MethodPost, "/v1/test-logins", `{"count": 1}`, &logins)
		ivy := f.Shopper("picture", "ivy")
		draw := func() (c captcha.Challenge) {
			_ = json.Unmarshal(awaitCode(t, "", func() fleettest.Reply { return ivy.Do(http.MethodPost, "/captcha", "") }).Body, &c)
			return c
		}
		answer := func(c captcha.Challenge, digits string) fleettest.Reply {
			return ivy.Do(http.MethodPost, "/tokens", fmt.Sprintf(`{"captcha_id": %q, "captcha_answer": %q}`, c.ID, digits))
		}
		equal(t, "the answer shown to a real shopper", draw().Answer, "")
		refused(t, ivy.AskToken(), http.StatusForbidden, sale.CaptchaFailed)

		ivy.Header.Set("Authorization", "Bearer "+logins.Logins[0].JWT)
		missed, solved := draw(), draw()
		audio := ivy.Do(http.MethodPost, "/captcha/audio", fmt.Sprintf(`{"captcha_id": %q}`, solved.ID))
		equal(t, "the audio's format", string(audio.Body[:4]), "RIFF")
		refused(t, answer(missed, "x"), http.StatusForbidden, sale.CaptchaFailed)
		refused(t, answer(missed, missed.Answer), http.StatusForbidden, sale.CaptchaFailed)
		equal(t, "order", ivy.Order(answer(solved, solved.Answer).Token, 1, "").HTTP, http.StatusAccepted)
		refused(t, answer(solved, solved.Answer), http.StatusForbidden, sale.CaptchaFailed)

		ivy.Sale = "greedy"
		refused(t, ivy.Do(http.MethodGet, "/me", ""), http.StatusUnauthorized, sale.Unauthenticated)
	})

	run("a queued ticket has a place, and a stream on any notifier gets its result", func(t *testing.T, f *fleettest.Fleet) {
		for _, id := range []string{"boots", "picture"} {
			f.AwaitDrained(id)
		}
		f.Rules(`{"drain_paused": true, "drain_rate": 2, "max_backlog": 5}`)
		f.Sale("wait", `{"stock": 100}`)
		notifiers := []*fleettest.Service{f.Notifier, f.Start("notifier")}
		f.AwaitRules()
		var last sale.Ticket
		for i := range 5 {
			last = awaitCode(t, "", func() fleettest.Reply { return f.Shopper("wait", fmt.Sprint("w", i)).Buy(1, "") }).Ticket
			equal(t, "position", last.Position, i+1)
		}
		storetest.Eventually(t, "the wait is estimated from this sale's backlog alone", func() bool {
			last = f.Poll(last.Ticket).Ticket
			return last.ETASeconds == 3
		})
		refused(t, f.Shopper("wait", "w5").Buy(1, ""), http.StatusServiceUnavailable, sale.QueueFull)
		var me struct{ Tickets []sale.Ticket }
		_ = json.Unmarshal(f.Shopper("wait", "w4").At(second).Do(http.MethodGet, "/me", "").Body, &me)
		equal(t, "tickets in /me", len(me.Tickets), 1)
		equal(t, "the ticket in /me", me.Tickets[0].Ticket, last.Ticket)
		equal(t, "backlog", f.Status().Backlog >= 5, true)

		var streams []<-chan sale.Ticket
		for _, notifier := range notifiers {
			streams = append(streams, f.Stream(notifier, last.Ticket))
			equal(t, "the first event", (<-streams[len(streams)-1]).Status, sale.Queued)
		}
		f.Rules(`{"drain_paused": false, "drain_rate": 1000, "max_backlog": 1000}`)
		for _, stream := range streams {
			event := <-stream
			for event.Status == sale.Queued {
				event = <-stream
			}
			equal(t, "the pushed result", event.Status, sale.Confirmed)
		}
	})
}

// The tables are locked while the tickets are polled, so a poll that needed them could not answer.
func TestPollsCostNoSQL(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 1}`)
	ticket := f.Await(f.Fill("drop", 1)[0].Ticket, sale.Confirmed)
	tx := f.DB().MustBegin()
	defer tx.Rollback() //nolint:errcheck // only to free the locks
	tx.MustExec(`LOCK TABLE orders, unfilled`)
	for range 200 {
		equal(t, "status", f.Poll(ticket.Ticket).Status, sale.Confirmed)
	}
}

func TestPostgresEnforcesStockAndLimitsWhateverRedisSays(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.StartAll("admin", "ingest", "notifier")
	created := f.Sale("drop", `{"stock": 3}`)
	key := fmt.Sprintf("%s:{drop:%d}:", f.Stores.Prefix, created.UID)
	f.Redis().HSet(t.Context(), key+"state", "stock:", 50, "unclaimed", 50, "changed", 1)
	greedy := f.Shopper("drop", "greedy")
	greedy.MustBuy()
	f.Redis().HDel(t.Context(), key+"shoppers", "greedy")
	twice := greedy.MustBuy()
	awaitCode(t, "", f.Shopper("drop", "idle").AskToken)
	f.Fill("drop", 8)

	f.Start("consumer")
	equal(t, "sold", f.AwaitDrained("drop").Sold, 3)
	equal(t, "the greedy shopper's rows", f.Count(`SELECT count(*) FROM orders WHERE shopper_id = 'greedy'`) <= 1, true)
	equal(t, "rejected", f.Count(`SELECT count(*) FROM unfilled WHERE status = 'rejected' AND reason IN ('sold_out', 'limit_reached')`), 7)
	equal(t, "the second order is decided", f.Poll(twice.Ticket).Status != sale.Queued, true)

	_, err := f.DB().Exec(`INSERT INTO orders (id, sale_id, sale_uid, shopper_id, quantity, accepted_at, ticket)
		VALUES (gen_random_uuid(), 'drop', $1, 'by-hand', 1, now(), '')`, created.UID)
	mentions(t, fmt.Sprint(err), "never_oversold")
}
