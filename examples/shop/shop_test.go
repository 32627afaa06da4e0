package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

type browser struct {
	http.Client
	t    *testing.T
	site string
}

// visit gets a page, or posts a form if one is given, and fails the test unless the answer has the status.
func (b *browser) visit(path string, form url.Values, status int) (page, location string) {
	b.t.Helper()
	send := b.Get
	if form != nil {
		send = func(to string) (*http.Response, error) { return b.PostForm(to, form) }
	}
	res, err := send(b.site + path)
	if err != nil {
		b.t.Fatal(err)
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(res.Body)
	if res.StatusCode != status {
		b.t.Fatalf("%s answered %d, want %d: %s", path, res.StatusCode, status, body)
	}
	return string(body), res.Header.Get("Location")
}

func (b *browser) awaitListed(status string) {
	b.t.Helper()
	storetest.Eventually(b.t, "a webhook says "+status, func() bool {
		page, _ := b.visit("/", nil, http.StatusOK)
		return strings.Contains(page, ": "+status)
	})
}

func TestFromLoginToPayment(t *testing.T) {
	f := fleettest.Start(t)
	f.Sale("boots", `{"stock": 5, "pay_within": "10m"}`)
	f.Sale("hasty", `{"stock": 5, "pay_within": "1s"}`)
	site := httptest.NewUnstartedServer(nil)
	var hook api.NewWebhook
	f.Must(http.MethodPost, "/v1/webhooks", fmt.Sprintf(`{"url": "http://%s/webhooks"}`, site.Listener.Addr()), &hook)
	s, err := newShop(settings{f.Ingest.URL + "/s/boots", f.Admin.URL, fleettest.ShopToken, fleettest.JWTSecret, hook.Secret})
	if err != nil {
		t.Fatal(err)
	}
	site.Config.Handler = s.routes()
	site.Start()
	defer site.Close()

	buy := func(name, saleID string) (b *browser, payPath string) {
		b = &browser{t: t, site: site.URL}
		b.Jar, _ = cookiejar.New(nil)
		b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		b.visit("/", nil, http.StatusSeeOther)
		_, location := b.visit("/login", url.Values{"name": {name}}, http.StatusSeeOther)
		shopper := f.Shopper(saleID, name)
		shopper.Header.Set("Authorization", "Bearer "+strings.TrimPrefix(location, s.saleURL+"#jwt="))
		return b, "/pay/" + shopper.MustBuy().OrderID.String()
	}
	ann, annPays := buy("ann", "boots")
	bob, bobPays := buy("bob", "hasty")

	ann.awaitListed("confirmed")
	bob.visit(annPays, url.Values{}, http.StatusNotFound)
	ann.visit(annPays, url.Values{}, http.StatusOK)
	ann.visit(annPays, url.Values{}, http.StatusOK) // a double click
	ann.awaitListed("paid")
	if n := f.Count(`SELECT count(*) FROM orders WHERE shopper_id = 'ann' AND status = $1`, sale.Paid); n != 1 {
		t.Errorf("ann has %d paid orders, want 1", n)
	}

	bob.awaitListed("expired")
	if page, _ := bob.visit(bobPays, url.Values{}, http.StatusConflict); !strings.Contains(page, "refunded") {
		t.Errorf("a late payment got %s", page)
	}
	bob.visit("/webhooks", url.Values{"unsigned": {"event"}}, http.StatusUnauthorized)
}

func TestALateEventUndoesNothing(t *testing.T) {
	s := &shop{orders: map[string]order{}}
	s.store(order{ID: "a", Status: "paid", Version: 3})
	s.store(order{ID: "a", Status: "confirmed", Version: 2})
	if got := s.orders["a"].Status; got != "paid" {
		t.Errorf("the order is %s, want paid", got)
	}
}
