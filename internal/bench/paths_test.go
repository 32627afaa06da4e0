//go:build bench

package bench

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/captcha"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
)

// Rounds are short here, since there are many paths.
const briefRound = 10_000

// shoppersPaths each measure one thing that shoppers do, in the plain setting and in those that could slow it.
var shoppersPaths = []struct {
	name    string
	also    []setting
	measure func(*site)
}{
	{"page", nil, func(at *site) { at.file("/s/drop") }},
	{"script", nil, func(at *site) {
		at.file(regexp.MustCompile(`/s/_/\w+/main.js`).FindString(string(at.get("/s/drop").Body)))
	}},
	{"sale", []setting{fewUnits, manySales, manyVariants}, func(at *site) {
		at.door("sale", func() []request {
			return slices.Repeat([]request{{method: http.MethodGet, path: "/v1/sales/drop"}}, briefRound)
		})
	}},
	{"pow", nil, func(at *site) { at.challenges(sale.CaptchaPow, briefRound) }},
	{"picture", nil, func(at *site) { at.challenges(sale.CaptchaImage, briefRound/4) }},
	{"audio", nil, (*site).audio},
	{"device", nil, func(at *site) {
		at.door("devices", func() []request { return at.d.asNewShoppers(briefRound, "/v1/devices") })
	}},
	{"guest", nil, func(at *site) {
		at.Ingest = at.Start("ingest", "SLUICE_GUESTS=true")
		at.door("guests", func() []request {
			return slices.Repeat([]request{{method: http.MethodPost, path: "/v1/guests"}}, briefRound)
		})
	}},
	{"token", []setting{farStores}, func(at *site) { at.door("tokens", func() []request { return askingForTokens(at.d, briefRound) }) }},
	{"token-RS256", nil, (*site).tokensByRS256},
	{"drain", []setting{manySales, manyVariants, farStores}, (*site).drain},
	{"poll", []setting{farStores}, func(at *site) {
		var polls []request
		for _, ticket := range at.stored("ticket") {
			polls = append(polls, request{method: http.MethodGet, path: "/v1/tickets/" + ticket})
		}
		at.door("tickets", func() []request { return polls })
	}},
	{"me", []setting{farStores}, func(at *site) {
		var asks []request
		for _, shopper := range at.stored("shopper_id") {
			asks = append(asks, request{method: http.MethodGet, path: "/v1/sales/drop/me", login: fleettest.Login(shopper)})
		}
		at.door("me", func() []request { return asks })
	}},
	{"stream", []setting{farStores}, (*site).streams},
	// Orders come last, since they leave a backlog.
	{"order", []setting{manySales, manyVariants, farStores}, func(at *site) {
		at.door("orders", func() []request { return ordering(at.d, briefRound) })
	}},
}

func BenchmarkShoppersPaths(b *testing.B) {
	for _, s := range []setting{plain, fewUnits, manySales, manyVariants, farStores} {
		b.Run(s.name, func(b *testing.B) {
			at := s.start(b)
			for _, path := range shoppersPaths {
				if s == plain || slices.Contains(path.also, s) {
					b.Run(path.name, func(b *testing.B) { path.measure(at.in(b)) })
				}
			}
		})
	}
}

// door measures one of ingest's routes against the floor.
func (at *site) door(route string, round func() []request) {
	sample, outcome := at.send(round()[0]), fmt.Sprintf(`code="ok",route=%q`, route)
	at.b.ReportMetric(ratio(at.b, at.Ingest, sample, outcome, func(int) []request { return round() }), "of-floor")
}

// send makes one request of ingest, which must succeed.
func (at *site) send(r request) fleettest.Reply {
	req := must(http.NewRequestWithContext(at.b.Context(), r.method, at.Ingest.URL+r.path, strings.NewReader(r.body)))
	req.Header.Set("Authorization", "Bearer "+r.login)
	res := must(http.DefaultClient.Do(req)) //nolint:bodyclose // the next line does
	defer res.Body.Close()
	reply := fleettest.Reply{HTTP: res.StatusCode, Header: res.Header, Body: must(io.ReadAll(res.Body))}
	if reply.HTTP >= http.StatusMultipleChoices {
		at.b.Fatalf("%s %s: %s", r.method, r.path, reply)
	}
	return reply
}

func (at *site) get(path string) fleettest.Reply {
	return at.send(request{method: http.MethodGet, path: path})
}

// file measures a part of the page, which no metric counts and no limit refuses.
func (at *site) file(path string) {
	bare, requests := floor(at.b, at.get(path)), slices.Repeat([]request{{method: http.MethodGet, path: path}}, briefRound)
	var ratios []float64
	for range rounds {
		ratios = append(ratios, load(at.b, at.Ingest.URL, connections, requests)/load(at.b, bare, connections, requests))
	}
	report(at.b, "of-floor", median(ratios))
}

// stored returns one column of a round of confirmed orders in "drop", which it places first if need be.
func (at *site) stored(column string) (values []string) {
	at.Rules(`{"drain_rate": 0}`)
	defer at.Rules(fmt.Sprintf(`{"drain_rate": %d}`, sale.DefaultRules().DrainRate))
	at.d.enqueue("drop", briefRound-at.AwaitDrained("drop").Sold)
	at.AwaitDrained("drop")
	if err := at.DB().Select(&values, `SELECT `+column+` FROM orders WHERE sale_id = 'drop'`); err != nil {
		at.b.Fatal(err)
	}
	return values
}

func (at *site) challenges(kind sale.Captcha, n int) {
	at.Sale(string(kind), at.terms(kind))
	at.door("captcha", func() []request { return at.d.asNewShoppers(n, "/v1/sales/"+string(kind)+"/captcha") })
}

// Audio is so dear that the shedder lets only a few be made at once, so it is timed alone.
func (at *site) audio() {
	spoken := at.Sale("spoken", at.terms(sale.CaptchaImage))
	var times []float64
	for range 50 {
		shopper := at.d.shopper()
		body := fmt.Sprintf(`{"captcha_id":%q}`, must(captcha.New(at.d.keys).Draw(&spoken.Sale, shopper, false)).ID)
		times = append(times, millis(func() {
			at.send(request{http.MethodPost, "/v1/sales/spoken/captcha/audio", fleettest.Login(shopper), body})
		}))
	}
	report(at.b, "ms", median(times))
}

// Signing is slow, so all rounds have the same logins. Each has a new sale, and an ingest that has yet to see them.
func (at *site) tokensByRS256() {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "kid": "shop", "e": "AQAB", "n": %q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	}))
	defer shop.Close()
	requests := make([]request, briefRound/2)
	for i := range requests {
		login := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{"sub": at.d.shopper(), "exp": time.Now().Add(time.Hour).Unix()})
		login.Header["kid"] = "shop"
		requests[i] = request{http.MethodPost, "", must(login.SignedString(key)), "{}"}
	}
	at.Ingest = at.Start("ingest", "SLUICE_JWKS_URL="+shop.URL)
	at.door("tokens", func() []request {
		id := at.Sale(at.d.shopper(), ample).ID
		if err := at.Ingest.Restart(at.b.Context()); err != nil {
			at.b.Fatal(err)
		}
		for i := range requests {
			requests[i].path = "/v1/sales/" + id + "/tokens"
		}
		return requests
	})
}

// The time runs from the end of a pause until Redis has every outcome.
func (at *site) drain() {
	defer at.Rules(fmt.Sprintf(`{"drain_rate": %d}`, sale.DefaultRules().DrainRate))
	at.Sale("backlog", at.terms(sale.CaptchaNone))
	var rates []float64
	for i := range rounds {
		at.Rules(`{"drain_paused": true, "drain_rate": 0}`)
		at.AwaitRules()
		n := len(at.d.enqueue("backlog", 2*briefRound))
		rates = append(rates, 1000*float64(n)/millis(func() {
			at.Rules(`{"drain_paused": false}`)
			if sold := at.AwaitDrained("backlog").Sold; sold != (i+1)*n {
				at.b.Fatalf("%d of %d orders were stored", sold, (i+1)*n)
			}
		}))
	}
	report(at.b, "orders/s", median(rates))
}

// streams opens 256 streams at once, and waits for the first event of each.
func (at *site) streams() {
	var rates []float64
	for tickets := range slices.Chunk(at.stored("ticket")[:rounds*connections], connections) {
		conns := make([]net.Conn, len(tickets))
		rates = append(rates, 1000*connections/millis(func() {
			for i, ticket := range tickets {
				conns[i] = must(net.Dial("tcp", strings.TrimPrefix(at.Notifier.URL, "http://")))
				fmt.Fprintf(conns[i], "GET /v1/tickets/%s/events HTTP/1.1\r\nHost: sluice\r\n\r\n", ticket)
			}
			for _, conn := range conns {
				awaitPush(at.b, conn, sale.Confirmed)
				conn.Close()
			}
		}))
	}
	report(at.b, "opened/s", median(rates))
}
