//go:build browser

package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/storetest"
)

func TestPageInTheQueue(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Rules(`{"drain_paused": true}`)
	s := newShop(t, f, "queue", `{"stock": 9}`)
	f.Fill(s.id, 2)

	streamsEnd, endStreams := context.WithCancel(t.Context())
	defer endStreams()
	s.fault("/events", func(w http.ResponseWriter, r *http.Request) { s.upstream.ServeHTTP(w, r.WithContext(streamsEnd)) })
	b := s.visit("ann", 502, "ERR_INCOMPLETE_CHUNKED_ENCODING")
	b.click("#buy")
	b.headline("Reserved for you")
	b.see("#figure-value", "3")
	order := b.text("#summary-order")
	storetest.Eventually(t, "the page opens a stream", func() bool { return s.requests("/events") == 1 })
	b.reload()
	b.see("#summary-order", order)
	storetest.Eventually(t, "the page opens its stream again", func() bool { return s.requests("/events") == 2 })
	endStreams()

	// A bare ingest has no streams at all.
	bare := newTab(t).expect(404).open(f.Ingest.URL + "/s/queue#jwt=" + fleettest.Login("bob"))
	bare.click("#buy")
	bare.headline("Reserved for you")

	f.Rules(`{"drain_paused": false}`)
	b.headline(confirmed)
	bare.headline(confirmed)
	s.wantOrders(4)
}

func TestPageInDegradedModes(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	s := newShop(t, f, "modes", `{"stock": 9}`)
	b := s.visit("ann", 503)
	b.see("#buy", "Buy now")
	s.change(`{"paused": true}`)
	b.headline("paused")
	f.Rules(`{"mode": "busy", "message": "Back <b>soon</b>"}`)
	s.change(`{"paused": false}`)
	b.headline("very busy")
	b.see("#message", "Back <b>soon</b>")
	b.click("#buy")
	b.see("#figure", "Trying again")
	b.click("#stop")
	b.click("#buy")
	b.see("#figure", "Trying again")
	f.Rules(`{"mode": "normal"}`)
	b.headline(confirmed)
	s.wantOrders(1)
}

func TestPageInAFairLine(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	s := newShop(t, f, "fair", fmt.Sprintf(`{"stock": 0, "admission": "fair", "captcha": "pow", "starts_at": %q}`, time.Now().Add(time.Hour).Format(time.RFC3339)))
	b := s.visit("ann", 403, 502, 503)
	b.headline("The line is open")
	b.click("#buy")
	b.headline("in the draw")

	s.change(fmt.Sprintf(`{"starts_at": %q}`, time.Now().Format(time.RFC3339)))
	storetest.Eventually(t, "the sale has opened", func() bool { return f.Shopper(s.id, "bob").Do(http.MethodGet, "", "").State == "sold_out" })
	b.reload()
	b.headline("in line")
	b.see("#explanation", "chance is small")
	b.see("#figure-value", "1")
	if n := s.requests("/captcha"); n != 1 {
		t.Fatalf("the page took %d captchas, want 1", n)
	}

	// The whole line comes back at once, so the look at the sale that would tell of the loss may be refused.
	s.fault("/sales/fair", s.loseAnswer)
	lookUps := s.requests("/me")
	f.EmptyRedis()
	storetest.Eventually(t, "the page misses its place", func() bool { return s.requests("/me") > lookUps })
	looks := s.requests("/sales/fair")
	storetest.Eventually(t, "the page looks at the sale again", func() bool { return s.requests("/sales/fair") > looks })
	s.fault("/sales/fair", nil)
	b.see("#explanation", "put you in it again")

	// After a long pause the turn still runs, but its token has expired.
	captchas := s.requests("/captcha")
	s.fault("/tokens", func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		if s.upstream.ServeHTTP(answer, r); answer.Code == http.StatusCreated {
			s.fault("/tokens", nil)
		}
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		fmt.Fprint(w, strings.Replace(answer.Body.String(), `"token":"`, `"token":"spoilt`, 1)) // only a renewed token can order
	})
	s.fault("/orders", func(w http.ResponseWriter, _ *http.Request) {
		s.fault("/orders", nil)
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"code": "token_expired"}`)
	})
	s.change(`{"stock": 1}`)
	b.headline(confirmed)
	s.wantOrders(1)
	if n := s.requests("/captcha") - captchas; n != 0 {
		t.Fatalf("the page took %d more captchas for a turn that it had", n)
	}
}
