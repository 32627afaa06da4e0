package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

func TestOnlyListedOriginsMayReadTheShoppersAPI(t *testing.T) {
	t.Parallel()
	const origin = "https://shop.example"
	f := fleettest.Start(t, "SLUICE_CORS_ORIGINS=http://localhost:3000, HTTPS://Shop.Example:443/")
	f.Sale("drop", `{"stock": 10, "per_device": 1}`)
	ann := f.Shopper("drop", "ann")
	ann.Header.Set("Origin", origin)
	ann.Header.Set("X-Forwarded-Proto", "https")
	open := func(what string, r fleettest.Reply) {
		t.Helper()
		equal(t, what+"'s origin", r.Header.Get("Access-Control-Allow-Origin"), origin)
		equal(t, what+"'s credentials", r.Header.Get("Access-Control-Allow-Credentials"), "true")
	}

	token := fleettest.Insist(ann.AskToken)
	mentions(t, token.Header.Get("Set-Cookie"), "SameSite=None")
	order := ann.Order(token.Token, 1, "")
	open("an order", order)
	equal(t, "exposed", order.Header.Get("Access-Control-Expose-Headers"), "Location, Retry-After")
	open("a refusal", ann.Order("forged", 1, ""))
	open("the notifier", ann.At(f.Notifier).Do(http.MethodGet, "/v1/tickets/none/events", ""))

	ann.Header.Set("Access-Control-Request-Method", http.MethodPost)
	ann.Header.Set("Access-Control-Request-Headers", "authorization,content-type")
	open("a preflight", ann.Do(http.MethodOptions, "/orders", ""))
	ann.Header.Set("Origin", "https://other.example")
	equal(t, "another origin", ann.Do(http.MethodOptions, "/orders", "").Header.Get("Access-Control-Allow-Origin"), "")

	for _, bad := range []string{"*", "https://*", "shop.example", "https://shop.example/sale"} {
		out, err := f.Command("ingest", "--cors-origins", bad).CombinedOutput()
		equal(t, bad+" is refused by name", err != nil && strings.Contains(string(out), "SLUICE_CORS_ORIGINS"), true)
	}
}
