//go:build browser

package browser

import (
	"fmt"
	"net/http"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
)

// operator is a tab on a fleet's console.
type operator struct {
	*tab
	f     *fleettest.Fleet
	admin *fleettest.Service
}

func (o operator) logIn(token string) {
	o.t.Helper()
	o.fill("[name=token]", token+"\r")
}

// visit goes to a screen, such as "sale?id=drop".
func (o operator) visit(screen string) {
	o.t.Helper()
	o.see("nav", "Overview")
	eval[string](o.tab, "location.hash = "+quote("#/"+screen))
}

// push clicks the button with this label inside an element.
func (o operator) push(within, label string) {
	o.t.Helper()
	if within != "dialog" {
		o.await(`!document.querySelector("dialog")`)
	}
	o.clickOn(fmt.Sprintf(`[...document.querySelectorAll(%s)].find(b => b.innerText.trim() === %s)`, quote(within+" button"), quote(label)))
}

func (o operator) sale(id string) (s api.Sale) {
	o.t.Helper()
	o.f.Must(http.MethodGet, api.SalePath(id), "", &s)
	return s
}

func (o operator) same(what string, got, want any) {
	o.t.Helper()
	if got != want {
		o.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// shots checks that the screen fits a phone. If SCREENSHOTS is set, it saves the screen at both widths.
func (o operator) shots(name string) {
	o.t.Helper()
	eval[any](o.tab, "scrollTo(0, 0) ?? 0")
	o.shot("console-" + name)
	o.look(phoneWidth, "dark")
	o.await(fmt.Sprint("document.documentElement.scrollWidth <= ", phoneWidth))
	o.shot("console-" + name + "-phone")
	o.look(desktopWidth, "light")
}
