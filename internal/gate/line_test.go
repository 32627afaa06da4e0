package gate

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

func TestTheOrderOfTheLine(t *testing.T) {
	t.Parallel()
	g := lineGate(t)

	t.Run("the draw depends on the salt alone", func(t *testing.T) {
		crowd := lineCrowd("s", 50)
		draw := func(salt string, joining []string) (positions []int) {
			r := newLineRig(t, g, salt, func(terms *sale.Terms) { terms.StartsAt = time.Now().Add(time.Hour) })
			r.ask(joining...)
			r.pass(2 * time.Hour)
			r.ask(crowd...)
			for _, a := range r.ask(crowd...) {
				positions = append(positions, a.Waiting.Position)
			}
			r.must(g.Drop(t.Context(), r.Ref()))
			if left := g.client.Keys(t.Context(), g.key(r.Ref(), "*")).Val(); len(left) > 0 {
				t.Fatalf("a dropped sale left %q", left)
			}
			return positions
		}
		backwards := slices.Clone(crowd)
		slices.Reverse(backwards)
		first := draw("salt", crowd)
		if again := draw("salt", slices.Concat(backwards, crowd)); !slices.Equal(first, again) {
			t.Errorf("joining in another order, and twice, changed %v to %v", first, again)
		}
		if slices.Equal(first, draw("pepper", crowd)) {
			t.Error("two salts gave the same order")
		}
	})

	t.Run("a door whose clock is behind cannot add to the draw", func(t *testing.T) {
		r := newLineRig(t, g, "skew", func(*sale.Terms) {})
		r.expect(r.ask("a"), "1")
		r.Now = r.Now.Add(-time.Hour)
		r.expect(r.ask("b", "a", "c"), "2", "1", "3")
	})

	t.Run("nor can one that has yet to hear of an earlier start", func(t *testing.T) {
		r := newLineRig(t, g, "stale", func(*sale.Terms) {})
		r.Revision = 2
		r.expect(r.ask("a"), "1")
		r.Revision, r.StartsAt = 1, r.Now.Add(time.Hour)
		r.expect(r.ask("b", "a", "c"), "2", "1", "3")
		r.Revision = 3 // now the sale is really put off
		r.expect(r.ask("d"), "0")
	})

	t.Run("positions never grow", func(t *testing.T) {
		r := newLineRig(t, g, "shrink", func(terms *sale.Terms) { terms.StartsAt = time.Now().Add(time.Minute) })
		crowd, random, last := lineCrowd("s", 300), rand.New(rand.NewPCG(1, 2)), map[string]int{}
		r.ask(crowd[:150]...)
		r.pass(time.Minute)
		for range 60 {
			r.restock(r.Stock + random.IntN(3))
			r.pass(time.Duration(random.IntN(20)) * time.Second)
			for _, a := range r.ask(slices.DeleteFunc(slices.Clone(crowd), func(string) bool { return random.IntN(6) > 0 })...) {
				if a.hasToken() {
					r.buy(a, 1, "")
				} else if a.Waiting != nil {
					if was, seen := last[a.Shopper]; a.Waiting.Position < 1 || seen && a.Waiting.Position > was {
						t.Fatalf("%s went from %d to %d", a.Shopper, was, a.Waiting.Position)
					}
					last[a.Shopper] = a.Waiting.Position
				}
			}
		}
	})

	t.Run("the far end asks less often and is told its chance", func(t *testing.T) {
		r := newLineRig(t, g, "far", func(*sale.Terms) {})
		crowd := lineCrowd("s", 2000)
		r.ask(crowd...)
		r.restock(10)
		asks := r.expect(r.ask(crowd[10], crowd[1999]), "1", "1990")
		near, far := *asks[0].Waiting, *asks[1].Waiting
		if near.RetryAfter != 1 || far.RetryAfter != 12 || far.ETASeconds <= near.ETASeconds ||
			near.Chance != sale.ChanceUnknown || far.Chance != sale.ChanceSmall {
			t.Errorf("near the front %+v, far from it %+v", near, far)
		}
	})

	t.Run("a captcha has one attempt and earns one turn", func(t *testing.T) {
		r := newLineRig(t, g, "captcha", func(terms *sale.Terms) { terms.PerShopper = 2 })
		answer := func(challenge string, passed bool) []*Ask {
			a := r.request("a")
			a.Challenge, a.Passed = challenge, passed
			return r.send(a)
		}
		r.expect(answer("", false), "captcha_failed")
		r.expect(answer("one", false), "captcha_failed")
		r.expect(answer("one", true), "captcha_failed")
		r.expect(answer("two", true), "1")
		r.expect(answer("", false), "1")
		r.restock(5)
		r.buy(r.expect(answer("", false), "token")[0], 1, "")
		r.expect(answer("two", true), "captcha_failed")
		r.buy(r.expect(answer("three", true), "token")[0], 1, "")
		r.expect(answer("four", true), "limit_reached")
	})
}

func TestTurns(t *testing.T) {
	t.Parallel()
	g := lineGate(t)
	lineOf := func(t *testing.T, name string, shoppers ...string) *lineRig {
		r := newLineRig(t, g, name, func(*sale.Terms) {})
		r.ask(shoppers...)
		return r
	}

	t.Run("a turn is one token, held for its time and then passed on", func(t *testing.T) {
		r := lineOf(t, "held", "a", "b")
		r.restock(1)
		asks := r.expect(r.ask("b", "a", "a"), "1", "token", "token")
		r.pass(r.TokenTTL.Std() / 2)
		if again := r.expect(r.ask("b", "a"), "1", "token")[1]; again.Token != asks[1].Token || again.Token != asks[2].Token {
			t.Error("one turn gave two tokens")
		}
		r.pass(r.TokenTTL.Std()/2 + 2*time.Second)
		r.expect(r.ask("a", "b"), "1", "token")
	})

	t.Run("a look takes neither a place nor a turn", func(t *testing.T) {
		r := lineOf(t, "look", "a")
		r.restock(1)
		called, stranger := r.request("a"), r.request("b")
		called.Look, stranger.Look = true, true
		r.expect(r.send(called, stranger), "1", "captcha_failed")
		if called.Waiting.Chance != sale.ChanceGood {
			t.Errorf("a shopper who is called is told %+v", called.Waiting)
		}
	})

	t.Run("a unit waits for a phone that sleeps for a minute", func(t *testing.T) {
		r := lineOf(t, "sleep", "sleeper", "eager")
		r.restock(1)
		for range 6 {
			r.pass(10 * time.Second)
			r.expect(r.ask("eager"), "1")
		}
		r.expect(r.ask("sleeper"), "token")
	})

	t.Run("a longer sleep misses a unit but keeps the place", func(t *testing.T) {
		r := lineOf(t, "doze", "sleeper", "b", "c")
		r.pass(10 * time.Minute)
		r.restock(1)
		r.expect(r.ask("b", "c"), "token", "1")
		r.expect(r.ask("sleeper", "c"), "1", "1")
		r.restock(2)
		r.expect(r.ask("c", "sleeper"), "1", "token")
	})

	t.Run("closed tabs hold the line up only once", func(t *testing.T) {
		crowd := lineCrowd("s", 1000)
		r := lineOf(t, "tabs", crowd...)
		r.restock(50)
		var staying, buyers []string
		for i := 9; i < len(crowd); i += 10 {
			staying = append(staying, crowd[i])
		}
		for range 8 { // 80 seconds
			r.pass(10 * time.Second)
			for _, a := range r.ask(staying...) {
				if a.hasToken() {
					r.buy(a, 1, "")
					buyers = append(buyers, a.Shopper)
				}
			}
		}
		if !slices.Equal(buyers, staying[:50]) {
			t.Errorf("the buyers were %q, want the first 50 who stayed", buyers)
		}
	})

	t.Run("a pause costs no place and no turn", func(t *testing.T) {
		r := lineOf(t, "pause", "holder", "next", "eager")
		r.restock(1)
		before := r.expect(r.ask("holder"), "token")[0].Token
		r.Running = false
		r.pass(time.Hour)
		r.restock(2)
		r.Running = true
		after := r.expect(r.ask("eager", "next", "holder"), "1", "token", "token")[2].Token
		if after.Ticket != before.Ticket || !after.ExpiresAt.After(r.Now) {
			t.Errorf("the token was %v and is %v", before, after)
		}
	})

	t.Run("a token that met a sold-out variant keeps its unit", func(t *testing.T) {
		r := newLineRig(t, g, "sizes", func(terms *sale.Terms) { terms.Variants = sale.Units{"42": 1, "43": 1} })
		asks := r.expect(r.ask("a", "b", "c"), "token", "token", "1")
		r.buy(asks[0], 1, "42")
		if refusal := r.order(asks[1], 1, "42"); refusal != sale.SoldOut {
			t.Fatalf("got %q for a sold-out variant", refusal)
		}
		r.expect(r.ask("c"), "1")
		r.buy(asks[1], 1, "43")
	})

	t.Run("every turn can buy its fill", func(t *testing.T) {
		r := newLineRig(t, g, "fill", func(terms *sale.Terms) { terms.Stock, terms.PerShopper = 7, 3 })
		asks := r.expect(r.ask("a", "b", "c", "d"), "token", "token", "1", "2")
		r.buy(asks[1], 3, "")
		r.expect(r.ask("c"), "1")
		r.buy(asks[0], 2, "")
		r.buy(r.expect(r.ask("d", "c"), "1", "token")[1], 1, "")
		r.buy(r.expect(r.ask("d"), "token")[0], 1, "")
	})
}
