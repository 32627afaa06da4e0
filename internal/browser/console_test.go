//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

const consoleMarkup = `<img src=x onerror=alert(1)><b>bold</b>`

// The cases share one fleet, and each leaves its rules as it found them.
func TestConsole(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	admin := f.StartAll("admin", "ingest", "consumer", "notifier")[0]
	for _, c := range []struct {
		name string
		test func(operator)
	}{
		{"logs in by token", consoleLogsIn},
		{"changes the rate and the limits", consoleChangesRules},
		{"keeps a colleague's change to a limit", consoleKeepsAColleaguesLimit},
		{"creates and edits a sale", consoleCreatesASale},
		{"replays and discards failed orders", consoleResolvesFailedOrders},
		{"looks up, cancels and blocks, with markup as text", consoleLooksUp},
		{"lets a viewer change nothing", consoleHoldsBackAViewer},
		{"sends a strict policy", consoleHasAStrictPolicy},
		{"shows stale figures as stale", consoleGoesStale},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(operator{newTab(t).open(admin.URL), f, admin}) })
	}
}

func consoleLogsIn(o operator) {
	o.expect(401, 403)
	o.logIn("not-the-token")
	o.see(".alert", "That token is not right.")
	o.shots("login")
	o.logIn(fleettest.ShopToken)
	o.see(".alert", "the shop's token")
	o.logIn(fleettest.AdminToken)
	o.see(".verdict", "Healthy")
	o.shots("empty")
	o.reload()
	o.see(".verdict", "Healthy")
	o.same("what outlives the tab", eval[string](o.tab, "document.cookie + localStorage.length"), "0")
	o.push(".top", "Log out")
	o.see(".login", "Token")
	o.same("what is left of the session", eval[int](o.tab, "sessionStorage.length"), 0)
}

func consoleChangesRules(o operator) {
	o.expect(400)
	o.fill("[name=operator]", "Zoë")
	o.logIn(fleettest.AdminToken)
	o.push("main", "Change rate")
	o.fill("[name=drain_rate]", "-5\r")
	o.see("dialog .alert", "drain_rate must be between")
	o.shots("rate")
	o.fill("[name=drain_rate]", "2500\r")
	o.see(".tiles", "cap 2,500/s")
	o.same("the rate", o.f.Status().DrainRate, 2500)

	o.push("main", "Pause drain")
	o.see("dialog", "No order of any sale is confirmed")
	o.same("paused before the operator agreed", o.f.Status().DrainPaused, false)
	o.push("dialog", "Pause drain")
	o.see(".verdict", "The drain is paused")
	o.push("main", "Resume drain")
	o.push("dialog", "Resume drain")
	o.see(".verdict", "Healthy")

	o.visit("rules")
	o.push("main", "New limit")
	o.fill("[name=name]", "by-address")
	o.fill("[name=rate]", "5000\r")
	o.see("table", "5,000 per 1s, burst 5,000")
	o.shots("rules")
	o.push("tbody tr:last-child", "Remove")
	o.push("dialog", "Remove limit")
	o.await(`!document.querySelector("table").innerText.includes("by-address")`)
	o.visit("changes")
	o.see("tr", "drain_rate: 1000 → 2500")
	o.see("tr", "limits.by-address: none →")
	o.see("tr", "admin (Zoë)")
	o.shots("changes")
	o.f.Rules(`{"drain_rate": 1000}`)
}

func consoleKeepsAColleaguesLimit(o operator) {
	o.expect(404, 409)
	colleagueAdds := func(flags ...string) { o.f.MustRun(append([]string{"limit", "add", "shared"}, flags...)...) }
	o.logIn(fleettest.AdminToken)
	o.visit("rules")
	o.push("main", "New limit")
	colleagueAdds("--rate", "700", "--burst", "900", "--wait", "1s")
	o.fill("[name=name]", "shared")
	o.fill("[name=rate]", "5000\r")
	o.see("dialog .alert", "exists already")
	o.push("dialog", "Go back")
	o.see("table", "700 per 1s, burst 900")

	o.push("tbody tr:last-child", "Edit")
	colleagueAdds("--rate", "800", "--burst", "900", "--wait", "1s")
	eval[string](o.tab, `document.querySelector("[name=burst]").value = document.querySelector("[name=wait]").value = ""`)
	o.fill("[name=name]", "renamed\r")
	o.see("tbody tr:last-child", "renamed")
	o.see("tbody tr:last-child", "800 per 1s, burst 800")
	o.same("it still waits", strings.Contains(o.f.MustRun("limit", "list"), "wait up to"), false)

	o.push("tbody tr:last-child", "Edit")
	o.f.MustRun("limit", "remove", "renamed")
	o.fill("[name=rate]", "5000\r")
	o.see("dialog .alert", "there is no limit")
}

func consoleCreatesASale(o operator) {
	o.expect(409)
	call(o.tab, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	o.reload()
	o.f.Sale("taken", `{"stock": 7}`)
	o.logIn(fleettest.AdminToken)
	o.visit("sales")
	o.push("main", "New sale")
	o.fill("[name=id]", "taken")
	o.fill("[name=variants]", "42 = 120\r43=80")
	eval[string](o.tab, `document.querySelector("[name=starts_at]").value = "2099-03-01T19:00"`)
	o.fill("[name=title]", "Boots")
	o.see("dialog", "In Asia/Tokyo. That is 2099-03-01 10:00:00 UTC.")
	o.push("dialog", "Create sale")
	o.see("dialog .alert", "exists already")
	o.shots("new-sale")
	o.same("the stock of the sale that had the id", o.sale("taken").Stock, 7)
	o.fill("[name=id]", "boots\r")
	o.see(".bars", "200 of 200")
	o.same("the start", o.sale("boots").StartsAt.Format(time.RFC3339), "2099-03-01T10:00:00Z")

	o.push("main", "Edit")
	o.fill("[name=variants]", "42 = 150\r44 = 5")
	o.f.Must(http.MethodPatch, api.SalePath("boots"), `{"title": "A colleague's title"}`, nil)
	o.push("dialog", "Save")
	o.see(".bars", "155 of 155")
	o.same("the variants", fmt.Sprint(o.sale("boots").Variants), "map[42:150 44:5]")
	o.same("the title", o.sale("boots").Title, "A colleague's title")
	o.push("main", "Run audit")
	o.see(".card", "The stores agree")
	o.shots("sale")
	o.push("main", "Delete")
	o.expect(404) // the screen's last read may come after the deletion
	o.push("dialog", "Delete sale")
	o.see("table", "taken")
	o.same("the deleted sale", sale.CodeOf(o.f.Try(http.MethodGet, api.SalePath("boots"), "", nil)), sale.NotFound)
	o.shots("sales")
}

func consoleResolvesFailedOrders(o operator) {
	// One error is a part of the other, and must still be a group of its own.
	o.f.DB().MustExec(`
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			RAISE EXCEPTION E'fraud check\n%', '` + consoleMarkup + `' || CASE WHEN NEW.shopper_id = 'mallory' THEN ' twice' ELSE '' END;
		END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION refuse()`)
	o.f.Sale("flaky", `{"stock": 20}`)
	o.f.Fill("flaky", 12)
	o.f.Await(o.f.Shopper("flaky", "mallory").MustBuy().Ticket, sale.Failed)
	o.f.AwaitDrained("flaky")
	o.f.DB().MustExec(`DROP TRIGGER refuse ON orders`)

	o.logIn(fleettest.AdminToken)
	o.see(".verdict", "Failed orders wait to be replayed or discarded: 13.")
	o.shots("attention")
	o.visit("failed")
	o.see("td", consoleMarkup)
	o.shots("failed")
	o.push("tbody tr:first-child", "Preview")
	o.click("dialog summary")
	o.see("dialog pre", `"sale":"flaky"`)
	o.shots("preview")
	o.push("dialog", "Close")
	o.push("tbody tr:first-child", "Replay")
	o.see("dialog", "Replay 12 failed orders?")
	o.shots("replay")
	o.push("dialog", "Replay 12")
	o.see("#toast", "Replayed 12 of 12.")
	o.see(".note", "1 order in all")
	o.push("main", "Discard all")
	o.push("dialog", "Discard 1")
	o.see("main", "No order has failed.")
	storetest.Eventually(o.t, "12 are sold, and the discarded unit is back", func() bool {
		s := o.sale("flaky")
		return s.Sold == 12 && s.Remaining == 8
	})
}

func consoleLooksUp(o operator) {
	o.f.Sale("marked", fmt.Sprintf(`{"stock": 5, "title": %q}`, consoleMarkup))
	ticket := o.f.Await(o.f.Shopper("marked", consoleMarkup).MustBuy().Ticket, sale.Confirmed)
	o.logIn(fleettest.AdminToken)
	o.visit("overview?sale=marked")
	o.see(".lead", consoleMarkup)
	o.visit("lookup")
	o.fill("[name=q]", ticket.OrderID.String()+"\r")
	o.see(".facts", consoleMarkup)
	o.shots("order")
	o.push("main", "Cancel order")
	o.push("dialog", "Cancel order")
	o.see(".facts", "cancelled")
	o.f.Await(ticket.Ticket, sale.Cancelled)

	o.click(".facts a[href*=shopper]")
	o.see("td", ticket.OrderID.String())
	o.shots("shopper")
	o.push("main", "Block")
	o.push("dialog", "Block")
	o.see("#toast", "Blocked the shopper "+consoleMarkup)
	storetest.Eventually(o.t, "the shopper is blocked", func() bool { return o.f.Shopper("marked", consoleMarkup).AskToken().Code == sale.Blocked })
	o.visit("blocks")
	o.see("td", consoleMarkup)
	o.shots("blocks")
	o.push("main", "Lift")
	o.push("dialog", "Lift block")
	o.see("main", "Nobody is blocked.")
}

func consoleHoldsBackAViewer(o operator) {
	o.expect(403)
	o.f.Sale("watched", `{"stock": 5}`)
	o.logIn(fleettest.ViewerToken)
	o.see(".top", "Read only")
	for screen, sign := range map[string]string{"overview": "Backlog", "sales": "watched", "sale?id=watched": "5 of 5", "rules": "captcha", "lookup?q=anyone": "Shopper anyone"} {
		o.visit(screen)
		o.see("main", sign)
		o.same("buttons that change something on "+screen, eval[string](o.tab,
			`[...document.querySelectorAll("main button")].map(b => b.innerText).filter(text => !/^(Find|Run audit|\d+ min)$/.test(text)).join()`), "")
	}
	o.same("the refusal of a change", eval[string](o.tab, `import("./static/api.js").then(api => api.patch("rules", {drain_rate: 1})).catch(error => error.code)`), "forbidden")
}

func consoleHasAStrictPolicy(o operator) {
	policy := eval[string](o.tab, `fetch("/").then(response => response.headers.get("Content-Security-Policy"))`)
	for _, part := range []string{"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
		o.same("the policy has "+part, strings.Contains(policy, part), true)
	}
	o.same("the policy allows something unsafe", strings.Contains(policy, "unsafe") || strings.Contains(policy, "*"), false)
}

func consoleGoesStale(o operator) {
	o.logIn(fleettest.AdminToken)
	o.see(".top", "Live")
	// A server that hangs is harder to notice than one that refuses.
	o.same("the freeze's error", o.admin.Freeze(), nil)
	o.see(".top", "Stale for")
	o.see(".verdict", "Unknown")
	o.see(".stale .tiles", "Backlog")
	o.shots("stale")
	o.expect(503) // a call to a store that was under way has run out of time
	o.same("the thaw's error", o.admin.Thaw(), nil)
	o.see(".top", "Live")
	o.await(`!document.querySelector(".stale")`)
}
