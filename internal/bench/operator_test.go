//go:build bench

package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// The calls run in this order, round after round. One is a request with its body, or else a command.
// A $NAME is something that the round has made.
var operatorsCalls = []string{
	"GET /", "GET /static/app.js", "GET /v1/openapi.yaml", "GET /v1/whoami", "GET /v1/status", "GET /v1/history", "GET /v1/changes",
	"GET /v1/rules", `PATCH /v1/rules {"message":"$SHOPPER"}`,
	`POST /v1/limits {"name":"more","route":"orders","rate":5000}`, "DELETE /v1/limits/more",
	`POST /v1/blocks {"kind":"shopper","value":"eve"}`, "POST /v1/blocks/import 203.0.113.9", "GET /v1/blocks", "GET /v1/blocks/nginx",
	"DELETE /v1/blocks?kind=shopper&value=eve",
	"PUT /v1/sales/new $TERMS", `PATCH /v1/sales/new {"title":"New"}`, "DELETE /v1/sales/new", "GET /v1/sales", "GET /v1/sales?limit=20",
	"GET /v1/sales/drop", "GET /v1/sales/drop/funnel", "GET /v1/sales/drop/outcomes", "GET /v1/sales/drop/audit", "POST /v1/sales/drop/repair",
	`POST /v1/test-logins {"count":1000}`,
	"GET /v1/orders", "GET /v1/orders/export", "GET /v1/orders/$ORDER", `POST /v1/orders/$ORDER/extend {"pay_by":"$LATER"}`,
	`POST /v1/orders/$ORDER/pay {"payment_ref":"r"}`, "POST /v1/orders/$ORDER/cancel", "GET /v1/shoppers/$SHOPPER", "DELETE /v1/shoppers/$SHOPPER",
	"GET /v1/failed", "GET /v1/failed/summary", `POST /v1/failed/replay {"ids":["$FAILED"]}`, `POST /v1/failed/discard {"ids":["$DOOMED"]}`,
	`POST /v1/webhooks {"url":"$URL"}`, "GET /v1/webhooks", "GET /v1/webhooks/$HOOK/failed", "POST /v1/webhooks/$HOOK/retry", "DELETE /v1/webhooks/$HOOK",
}

var operatorsCommands = []string{
	"--version", "completion bash", "migrate", "status", "changes", "rules show", "rules set message=$SHOPPER",
	"limit add more --route orders --rate 5000", "limit list", "limit remove more",
	"block add shopper eve", "block import $FILE", "block list", "block export", "block remove shopper eve",
	"sale create new --stock 10", "sale update new --stock 20", "sale pause new", "sale resume new", "sale delete new",
	"sale list", "sale show drop", "sale funnel drop", "audit drop", "repair drop",
	"orders list", "orders export", "orders show $ORDER", "orders extend $ORDER --pay-by $LATER", "orders pay $ORDER --payment-ref r",
	"orders cancel $ORDER", "shopper show $SHOPPER", "shopper erase $SHOPPER",
	"failed list", "failed show $FAILED", "failed replay $FAILED", "failed discard $DOOMED",
	"webhook add $URL", "webhook list", "webhook failed $HOOK", "webhook retry $HOOK", "webhook remove $HOOK",
}

func BenchmarkAdminRoutes(b *testing.B) {
	timeCalls(b, operatorsCalls, []setting{plain, fewUnits, manySales, manyVariants, farStores}, func(at *site, call string) string {
		words := append(strings.SplitN(call, " ", 3), "")
		reply, err := at.Admin.Open(at.b.Context(), words[0], words[1], strings.NewReader(words[2]))
		if err != nil {
			at.b.Fatalf("%s: %v", call, err)
		}
		defer reply.Close()
		return string(must(io.ReadAll(reply)))
	})
}

// A command adds only its own start and its printing to the routes, so fewer settings will do.
func BenchmarkCommands(b *testing.B) {
	timeCalls(b, operatorsCommands, []setting{plain, manySales}, func(at *site, call string) string {
		return at.MustRun(strings.Fields(call)...)
	})
}

// timeCalls reports a line for each call, with its median time in each setting.
func timeCalls(b *testing.B, calls []string, settings []setting, do func(*site, string) string) {
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer shop.Close()
	file := filepath.Join(b.TempDir(), "blocks.txt")
	if err := os.WriteFile(file, []byte("203.0.113.9\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	times := map[[2]string][]float64{}
	for _, s := range settings {
		b.Run(s.name, func(b *testing.B) {
			var at *site
			report(b, "ms-to-set-up", millis(func() { at = s.start(b) }))
			for range rounds {
				made := at.someOrders()
				made["URL"], made["FILE"], made["TERMS"] = shop.URL, file, s.terms(sale.CaptchaNone)
				made["LATER"] = time.Now().Add(2 * time.Hour).UTC().Format(time.RFC3339)
				for _, call := range calls {
					var reply string
					key, filled := [2]string{call, s.name}, os.Expand(call, func(name string) string { return made[name] })
					times[key] = append(times[key], millis(func() { reply = do(at, filled) }))
					if strings.Contains(call, "$URL") {
						made["HOOK"] = webhookID.FindString(reply)
					}
				}
			}
		})
	}
	for _, call := range calls {
		b.Run(strings.Split(call, " {")[0], func(b *testing.B) {
			for _, s := range settings {
				if measured := times[[2]string{call, s.name}]; measured != nil {
					report(b, "ms-"+s.name, median(measured))
				}
			}
		})
	}
}

var webhookID = regexp.MustCompile(`wh_\w+`)

// someOrders adds a confirmed order and two failed ones, whose units the round's calls give back but for one.
func (at *site) someOrders() map[string]string {
	order := func(status sale.Status) (id, shopper string) {
		shopper = at.d.shopper()
		return at.Await(at.Shopper("drop", shopper).Buy(1, at.variant(0)).Ticket.Ticket, status).OrderID.String(), shopper
	}
	made := map[string]string{}
	made["ORDER"], made["SHOPPER"] = order(sale.Confirmed)
	at.DB().MustExec(`ALTER TABLE orders ADD CONSTRAINT shop_says_no CHECK (false) NOT VALID`)
	made["FAILED"], _ = order(sale.Failed)
	made["DOOMED"], _ = order(sale.Failed)
	at.DB().MustExec(`ALTER TABLE orders DROP CONSTRAINT shop_says_no`)
	return made
}
