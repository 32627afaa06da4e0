//go:build browser

package browser

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/fleettest"
)

var (
	//go:embed testdata/situations.js
	situationsScript string
	//go:embed testdata/draw-only.js
	drawOnlyScript string
)

const shopLogo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 112 28" width="112" height="28">
<path d="M2 23L12 5l10 18z" fill="#0f766e"/><text x="29" y="21" font-family="sans-serif" font-size="18" font-weight="bold">Fellside</text></svg>`

func serveFile(contentType, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, content)
	}
}

// pageSituations draws states that are hard to reach, too. With SCREENSHOTS set, it saves each.
func pageSituations(t *testing.T, f *fleettest.Fleet) {
	s := newShop(t, f, "runner", `{"title": "Runner 2 Trail", "price": 12900, "currency": "EUR", "color": "#0f766e", "captcha": "image",
		"variants": {"40": 64, "41": 0, "42": 120, "43": 80, "44": 3, "45": 18}, "per_shopper": 2, "pay_within": "15m",
		"checkout_url": "https://shop.example/pay/{order_id}"}`)
	s.fault("/main.js", serveFile("text/javascript", drawOnlyScript))
	s.fault("/logo.svg", serveFile("image/svg+xml", shopLogo))
	s.change(`{"logo_url": "` + s.URL + `/logo.svg"}`)
	b := s.visit("ann")
	b.see("#picture", "")
	b.see("#logo", "")
	b.click(`input[value="42"]`)

	// Cut off from the server, the page shows whatever state it is given.
	names := eval[[]string](b, pageModule("state.js")+`.then(({state, update}) => {
		window.fetch = () => new Promise(() => {})
		const base = {...state}, all = () => new Map(`+situationsScript+`(base))
		window.showState = name => update(all().get(name))
		return [...all().keys()]
	})`)
	for _, language := range [][2]string{{"en", "light"}, {"zh", "dark"}} {
		for _, width := range []int64{320, phoneWidth, desktopWidth} {
			b.look(width, language[1])
			for _, name := range names {
				text := eval[string](b, fmt.Sprintf(`showState(%q), document.documentElement.scrollWidth > innerWidth ? "too wide" : document.body.innerText`, name))
				for _, flaw := range []string{"too wide", "undefined", "null", "NaN", "false"} {
					if strings.Contains(text, flaw) {
						t.Errorf("%s in %s at %d pixels: %s", name, language[0], width, text)
					}
				}
				b.shot(fmt.Sprintf("page-%s-%d-%s", language[0], width, name))
			}
		}
		eval[chromedp.Void](b, `document.getElementById("language").click()`)
	}

	b.await(pageModule("lang/en.js") + ".then(m => window.en = m.default), " + pageModule("lang/zh.js") + ".then(m => window.zh = m.default), window.en && window.zh")
	const keys = `(function keys(o) { return Object.entries(o).map(([k, v]) => k + (v instanceof Object ? "(" + keys(v) + ")" : "")).join() })`
	if en, zh := eval[string](b, keys+"(en)"), eval[string](b, keys+"(zh)"); en != zh {
		t.Errorf("the languages have different texts:\n%s\n%s", en, zh)
	}
	for currency, want := range map[string]string{"EUR": "€129.00", "JPY": "¥12,900", "KWD": "KWD\u00a012.900", "IDR": "IDR\u00a0129.00"} {
		if got := eval[string](b, pageModule("view/words.js")+".then(m => m.money(12900, "+quote(currency)+"))"); got != want {
			t.Errorf("12900 minor units of %s read %q, want %q", currency, got, want)
		}
	}
}
