//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

const confirmed = "It’s yours"

// These cases leave the rules alone, so they share a fleet.
func TestPage(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t, "SLUICE_GUESTS=true")
	for name, test := range map[string]func(*testing.T, *fleettest.Fleet){
		"a guest chooses, buys once and pays":                 pageGuestBuys,
		"a picture is heard, missed and solved":               pagePicture,
		"proofs of work over plain HTTP":                      pageProofOfWork,
		"the countdown ignores the browser's clock":           pageCountdown,
		"a lost answer and a reload make one order":           pageLostAnswer,
		"sold out, until a unit returns":                      pageSoldOut,
		"a variant goes, and the token is good for the other": pageVariantGoes,
		"two tabs at a full gate make one order":              pageFullGate,
		"the shop's login, and markup as text":                pageLogin,
		"every situation in every look":                       pageSituations,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

func pageGuestBuys(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "guest", `{"variants": {"L": 5, "S": 5, "M": 0}, "per_shopper": 3, "price": 12900, "currency": "EUR",
		"pay_within": "15m", "checkout_url": "https://shop.example/pay/{order_id}"}`)
	b := newTab(t).open(s.URL)
	b.click("#buy")
	b.see("#notice", "Choose an option")
	b.await(`[...document.querySelectorAll("#variants input")].map(e => e.value + e.disabled).join() === "Sfalse,Mtrue,Lfalse"`)
	b.press(" ") // the first option has the focus
	b.click("#more")
	b.see("#buy", "€258.00")
	eval[chromedp.Void](b, `document.getElementById("buy").click(); document.getElementById("buy").click()`)
	b.headline(confirmed)
	b.see("#figure-value", "14:")
	b.await(`document.activeElement.id === "status"`)
	order := b.text("#summary-order")
	b.see(`#checkout[href="https://shop.example/pay/`+order+`"]`, "Go to checkout")
	s.wantOrders(1)
	if f.Count("SELECT count(*) FROM orders WHERE id = $1 AND variant = 'S' AND quantity = 2", order) != 1 {
		t.Fatal("the order is not for two of size S")
	}

	f.Must(http.MethodPost, "/v1/orders/"+order+"/pay", `{"payment_ref": "p1"}`, nil)
	b.headline("Paid")
	b.click("#again")
	b.see("#buy", "€129.00") // one unit of the limit is left
	b.click("#buy")
	b.headline(confirmed)
	b.see("#others", "S · Quantity 2 · Paid")
	b.await(`document.getElementById("again").hidden`)
	s.wantOrders(2)
}

func pagePicture(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "picture", `{"stock": 5, "captcha": "image", "test": true}`)
	keys, err := seal.ParseKeys(fleettest.Secret)
	if err != nil {
		t.Fatal(err)
	}
	// A rehearsal's login is told each picture's answer.
	b := newTab(t).expect(403).open(s.URL + "#jwt=" + identity.TestLogin(keys, "ann", "", time.Hour))
	b.see("#picture", "")
	b.click("#listen")
	b.await(`document.getElementById("audio").duration > 1`)
	b.fill("#answer", "1\r")
	b.see("#notice", "didn’t pass")
	b.see("#picture", "")
	b.await(`document.activeElement.id === "answer" && !document.activeElement.value`)
	b.press(eval[string](b, pageModule("state.js")+".then(m => m.state.picture.answer)") + "\r")
	b.headline(confirmed)
	s.wantOrders(1)
}

func pageProofOfWork(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "work", `{"stock": 5, "captcha": "pow", "per_device": 1}`)
	s.URL = strings.Replace(s.URL, "127.0.0.1", plainHost, 1)
	// The two share a network, so the second can buy only if each earned a device.
	for _, shopper := range []string{"ann", "bob"} {
		b := s.visit(shopper)
		b.await("!crypto.subtle")
		b.click("#buy")
		b.headline(confirmed)
	}
	s.wantOrders(2)
}

func pageCountdown(t *testing.T, f *fleettest.Fleet) {
	startIn := func(d time.Duration) string {
		return fmt.Sprintf(`{"stock": 5, "starts_at": %q}`, time.Now().Add(d).Format(time.RFC3339))
	}
	s := newShop(t, f, "countdown", startIn(150*time.Minute))
	b := newTab(t).expect(409)
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "{ const now = Date.now; Date.now = () => now() + 5 * 3600e3 }",
	})
	b.open(s.URL).see("#figure-value", "02:2")
	b.see("#buy[aria-disabled]", "Opens soon")

	s.change(startIn(4 * time.Second))
	b.click("#buy")
	b.headline(confirmed)
}

func pageLostAnswer(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "lost", `{"stock": 5, "per_shopper": 5}`)
	s.fault("/orders", s.loseAnswer)
	s.fault("/me", s.loseAnswer) // so that only the stored order can find the ticket
	b := s.visit("ann", 502)
	b.click("#buy")
	b.headline("Checking your order")
	b.reload()
	b.headline("Checking your order")
	s.fault("/orders", nil)
	b.headline(confirmed)
	s.wantOrders(1)

	s.fault("/me", nil)
	s.visit("ann").headline(confirmed)
}

func pageSoldOut(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "gone", `{"stock": 1, "pay_within": "15m"}`)
	rival := f.Shopper(s.id, "rival").MustBuy()
	b := s.visit("ann", 409)
	b.headline("Sold out")
	b.see("#explanation", "not paid within 15 minutes")
	s.wantOrders(1)
	f.Must(http.MethodPost, "/v1/orders/"+rival.OrderID.String()+"/cancel", "", nil)
	b.click("#buy")
	b.headline(confirmed)
}

func pageVariantGoes(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "sizes", `{"variants": {"42": 1, "43": 1}}`)
	s.fault("/orders", func(w http.ResponseWriter, r *http.Request) {
		f.Shopper(s.id, "rival").Buy(1, "42")
		s.upstream.ServeHTTP(w, r)
	})
	b := s.visit("ann", 409)
	b.click(`input[value="42"]`)
	b.click("#buy")
	b.see("#notice", "just sold out")
	s.fault("/orders", nil)
	b.click(`input[value="43"]`)
	b.click("#buy")
	b.headline(confirmed)
	if n := s.requests("/tokens"); n != 1 {
		t.Fatalf("the page asked for %d tokens, want 1", n)
	}
}

func pageFullGate(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "gate", `{"stock": 2, "per_shopper": 2, "gate_multiple": 1}`)
	for _, rival := range []string{"one", "two"} {
		storetest.Eventually(t, "a rival holds a token", func() bool { return f.Shopper(s.id, rival).AskToken().Token != "" })
	}
	s.change(`{"captcha": "pow"}`)
	storetest.Eventually(t, "the sale asks for work", func() bool { return f.Shopper(s.id, "three").AskToken().HTTP == http.StatusForbidden })

	first := s.visit("ann", 429)
	tabs := []*tab{first, first.sibling().expect(429).open(s.URL)}
	for _, b := range tabs {
		b.await(pageModule("state.js") + ".then(m => window.kind = m.state.sale?.captcha) && window.kind === 'pow'")
		b.click("#buy")
		b.headline("Please wait")
	}
	s.change(`{"gate_multiple": 5}`)
	for _, b := range tabs {
		b.headline(confirmed)
	}
	s.wantOrders(1)
	if n := s.requests("/captcha"); n != len(tabs) {
		t.Fatalf("the tabs took %d captchas, want one each", n)
	}
}

func pageLogin(t *testing.T, f *fleettest.Fleet) {
	const markup = `<img src=x onerror=alert(1)>`
	s := newShop(t, f, "login", `{"title": "`+markup+`", "variants": {"`+markup+`": 5}, "login_url": "https://shop.example/login"}`)
	b := newTab(t).expect(401).open(s.URL)
	b.see(`#login[href="https://shop.example/login"]`, "Log in")
	b.see("h1", markup)
	b.see("#variants", markup)

	b.open("about:blank").open(s.URL + "#jwt=" + fleettest.Login("ann") + "forged")
	b.see("#notice", "log in again")
	b.open("about:blank").open(s.URL + "?lang=zh-CN#jwt=" + fleettest.Login("ann"))
	b.click("#buy")
	b.headline("抢购成功")
	b.see("#summary", markup)
	b.await(`!location.href.includes("jwt") && document.documentElement.lang === "zh-Hans"`)

	// The next person at this browser sees nothing of that order.
	b.open("about:blank").open(s.URL + "#jwt=" + fleettest.Login("bob"))
	b.see("#buy", "Buy now")
	b.expect(404).open(s.URL + "-typo").headline("can’t find this sale")
}
