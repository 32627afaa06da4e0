package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestBadInputFromShoppers(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("plain", `{"stock": 10}`)
	f.Sale("sizes", `{"variants": {"42": 5}}`)
	f.Sale("later", `{"stock": 10, "starts_at": "2100-01-01T00:00:00Z"}`)
	ann := f.Shopper("plain", "ann")
	token, sized := ann.Token(), f.Shopper("sizes", "ann").Token()
	forge := func(text string) string { return text[:40] + strings.Repeat("A", len(text)-40) }
	order := func(rest string) string { return fmt.Sprintf(`{"token": %q%s}`, token, rest) }

	for _, c := range []struct {
		path, body string
		status     int
		code       sale.Code
		names      string
	}{
		{"/orders", `{"token": `, 400, sale.InvalidRequest, "body"},
		{"/orders", "\n{\n\"quantity\": 1,\n}", 400, sale.InvalidRequest, "on line 3, invalid character ','"},
		{"/orders", "\ufeff" + order(`, "quantity": 2`), 409, sale.LimitReached, ""},
		{"/orders", `[]`, 400, sale.InvalidRequest, "body"},
		{"/orders", order("") + "{}", 400, sale.InvalidRequest, "body"},
		{"/orders", ``, 400, sale.InvalidRequest, "token"},
		{"/orders", `null`, 400, sale.InvalidRequest, "token"},
		{"/orders", `{"token": 7}`, 400, sale.InvalidRequest, "token"},
		{"/orders", order(`, "quantity": 0`), 400, sale.InvalidRequest, "quantity"},
		{"/orders", order(`, "quantity": -1`), 400, sale.InvalidRequest, "quantity"},
		{"/orders", order(`, "quantity": 1.5`), 400, sale.InvalidRequest, "quantity"},
		{"/orders", order(`, "quantity": "2"`), 400, sale.InvalidRequest, "quantity"},
		{"/orders", order(`, "quantity": 99999999999999999999`), 400, sale.InvalidRequest, "quantity"},
		{"/orders", order(`, "quantty": 2`), 400, sale.InvalidRequest, "quantty"},
		{"/orders", order(`, "variant": "4\u00002"`), 400, sale.InvalidRequest, "variant"},
		{"/orders", order(`, "quantity": 2`), 409, sale.LimitReached, ""},
		{"/orders", order(`, "variant": "` + strings.Repeat("x", 5000) + `"`), 413, sale.TooLarge, ""},
		{"/orders", fmt.Sprintf(`{"token": %q}`, forge(token)), 403, sale.TokenInvalid, ""},
		{"/orders", fmt.Sprintf(`{"token": %q}`, sized), 403, sale.TokenInvalid, ""},
		{"/orders", fmt.Sprintf(`{"token": %q}`, f.Shopper("plain", "bob").Token()), 403, sale.TokenInvalid, ""},
		{"/v1/sales/sizes/orders", fmt.Sprintf(`{"token": %q}`, sized), 400, sale.InvalidRequest, "variant"},
		{"/v1/sales/sizes/orders", fmt.Sprintf(`{"token": %q, "variant": "43"}`, sized), 400, sale.InvalidRequest, "variant"},
		{"/tokens", `{"captcha_id": []}`, 400, sale.InvalidRequest, "captcha_id"},
		{"/v1/sales/later/tokens", ``, 409, sale.NotStarted, ""},
		{"/v1/sales/nothing/tokens", ``, 404, sale.NotFound, ""},
		{"/v1/sales/%00%ff/orders", order(""), 404, sale.NotFound, ""},
		{"/v1/guests", ``, 404, sale.NotFound, ""},
	} {
		// A sale is "not found" only if Postgres says so in time.
		r := fleettest.Insist(func() fleettest.Reply { return ann.Do(http.MethodPost, c.path, c.body) })
		if r.HTTP != c.status || r.Code != c.code || !strings.Contains(r.Detail, c.names) || r.Header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s %.120s: got %s, want %d %s naming %q", c.path, c.body, r, c.status, c.code, c.names)
		}
	}

	for _, login := range []string{
		"", "nonsense", fleettest.Login("ann") + "x", fleettest.Login(""), fleettest.Login("a\x00b"), fleettest.Login("a\tb"),
		fleettest.Login(strings.Repeat("a", 256)), fleettest.Login("ann", "exp", time.Now().Add(-time.Hour).Unix()), fleettest.Login("ann", "exp", nil),
	} {
		stranger := f.Shopper("plain", "")
		stranger.Header.Set("Authorization", "Bearer "+login)
		refused(t, stranger.AskToken(), http.StatusUnauthorized, sale.Unauthenticated)
		refused(t, stranger.Order(token, 1, ""), http.StatusUnauthorized, sale.Unauthenticated)
	}

	unordered := token[:sale.TicketLength]
	for _, ticket := range []string{"x", forge(unordered), unordered} {
		refused(t, fleettest.Insist(func() fleettest.Reply { return f.Poll(ticket) }), http.StatusNotFound, sale.NotFound)
		refused(t, ann.At(f.Notifier).Do(http.MethodGet, "/v1/tickets/"+ticket+"/events", ""), http.StatusNotFound, sale.NotFound)
	}

	// None of it cost the token or the stock, and a name stays text wherever it goes.
	f.Await(ann.Order(token, 1, "").Ticket.Ticket, sale.Confirmed)
	for _, name := range []string{`'); DROP TABLE orders; --`, `{"a",NULL}\`, "NULL", "购物者 %s %d"} {
		f.Await(f.Shopper("plain", name).MustBuy().Ticket, sale.Confirmed)
		equal(t, "rows of "+name, f.Count(`SELECT count(*) FROM orders WHERE shopper_id = $1`, name), 1)
	}
	equal(t, "available", f.Audit("plain").Available, 5)
}

func TestBadInputFromOperators(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.Start("admin")
	for body, names := range map[string]string{
		`{}`:                                          "stock is required",
		`{"stock": -1}`:                               "stock must be between",
		`{"stock": "many"}`:                           "stock must be a whole number",
		`{"stock": 3, "variants": {"a": 1}}`:          "sum of the variants",
		`{"stock": 1, "per_shoper": 2}`:               "per_shoper",
		`{"stock": 1, "captcha": "riddle"}`:           `"image" "pow" "none"`,
		`{"stock": 1, "token_ttl": 120}`:              "token_ttl must be a duration",
		`{"stock": 1, "pay_within": "soon"}`:          "pay_within",
		`{"stock": 1, "starts_at": "2027-03-01 10h"}`: "starts_at must be a time with a zone",
		`{"stock": 1, "login_url": "javascript:x"}`:   "login_url",
		`{"stock": 1, "title": "a\u0000b"}`:           "title",
	} {
		err := f.Try(http.MethodPut, "/v1/sales/drop", body, nil)
		equal(t, body, sale.CodeOf(err), sale.InvalidRequest)
		mentions(t, err.Error(), names)
	}
	for _, c := range [][]string{
		{"drain_rate must be between", "rules", "set", "drain_rate=-1"},
		{"drain_rate must be a whole number", "rules", "set", "drain_rate=fast"},
		{"drain_rte", "rules", "set", "drain_rte=5"},
		{`no sale "drop"`, "sale", "update", "drop", "--stock", "1"},
		{"token is missing or wrong", "status", "--admin-token", "not-the-token"},
		{"cannot remove any", "migrate", "--partitions", "2"},
	} {
		_, err := f.Run(c[1:]...)
		mentions(t, fmt.Sprint(err), c[0])
	}
}

func TestABadSettingStopsTheService(t *testing.T) {
	t.Parallel()
	f := fleettest.Unmigrated(t, storetest.New(t))
	for _, c := range []struct{ program, setting, says string }{
		{"ingest", "SLUICE_SECRET=", "openssl rand"},
		{"notifier", "SLUICE_SECRET=short", "at least 16"},
		{"ingest", "SLUICE_JWT_SECRET=", "SLUICE_JWKS_URL"},
		{"ingest", "SLUICE_TRUSTED_PROXIES=everyone", "10.0.0.0/8"},
		{"consumer", "SLUICE_DATABASE_URL=mysql://me:hunter2@x/y", "postgres://"},
		{"consumer", "SLUICE_REDIS_URL=redis://:hunter2@bad host", "redis://"},
		{"consumer", "SLUICE_KAFKA_BROKERS=nowhere", "host:port"},
		{"consumer", "SLUICE_PREFIX=a b", "letters"},
		{"consumer", "SLUICE_OPS_LISTEN=127.0.0.1", "host:port"},
	} {
		cmd := f.Command(c.program)
		cmd.Env = append(cmd.Env, c.setting)
		out, err := cmd.CombinedOutput()
		name, _, _ := strings.Cut(c.setting, "=")
		if text := string(out); err == nil || !strings.Contains(text, name) || !strings.Contains(text, c.says) || strings.Contains(text, "hunter2") {
			t.Errorf("%s with %s: %v: %s", c.program, c.setting, err, out)
		}
	}
}
