package openapi_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/openapi"
	"github.com/sluice/sluice/internal/storetest"
)

// operations returns what is described, by lines such as "GET /v1/rules".
func (s *side) operations() map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	for path, item := range s.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			all[method+" "+path] = operation
		}
	}
	return all
}

func TestEveryRouteIsDescribed(t *testing.T) {
	t.Parallel()
	shoppers, operators, _ := start(t)
	for _, s := range []*side{shoppers, operators} {
		described := s.operations()
		check(t, chi.Walk(s.router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			// The other routes are pages.
			if line := method + " " + path; strings.HasPrefix(path, "/v1/") {
				if described[line] == nil {
					t.Errorf("%s is not described", line)
				}
				delete(described, line)
			}
			return nil
		}))
		if len(described) > 0 {
			t.Errorf("no route serves %q", slices.Sorted(maps.Keys(described)))
		}
	}
}

func TestEachTokenDoesOnlyItsPart(t *testing.T) {
	t.Parallel()
	_, operators, _ := start(t)
	parameter := regexp.MustCompile(`\{\w+\}`)
	for line, operation := range operators.operations() {
		if line == "GET "+openapi.Path {
			continue
		}
		security := operators.spec.Security
		if operation.Security != nil {
			security = *operation.Security
		}
		for _, c := range []struct {
			role, token string
			may         bool
			refusal     int
		}{
			{"admin", fleettest.AdminToken, true, http.StatusForbidden},
			{"shop", fleettest.ShopToken, strings.Contains(line, " /v1/orders"), http.StatusForbidden},
			{"viewer", fleettest.ViewerToken, strings.HasPrefix(line, "GET "), http.StatusForbidden},
			{"shopper", fleettest.Login("ann"), false, http.StatusUnauthorized},
			{"nobody", "", false, http.StatusUnauthorized},
		} {
			status, _ := operators.as(c.token).try(parameter.ReplaceAllString(line, uuid.NewString()), "")
			if let := status != http.StatusUnauthorized && status != http.StatusForbidden; let != c.may || !let && status != c.refusal {
				t.Errorf("%s by %s: got %d", line, c.role, status)
			}
			if slices.ContainsFunc(security, func(s openapi3.SecurityRequirement) bool { return s[c.role] != nil }) != c.may {
				t.Errorf("%s is described wrongly for %s", line, c.role)
			}
		}
	}
}

func TestRepliesAreAsDescribed(t *testing.T) {
	t.Parallel()
	ann, admin, stores := start(t)
	db := sqlx.MustOpen("postgres", stores.DatabaseURL)
	defer db.Close()
	db.MustExec(`ALTER TABLE orders ADD CHECK (shopper_id <> 'suspect')`)
	endpoint := httptest.NewServer(http.NotFoundHandler())
	defer endpoint.Close()
	hook := "/v1/webhooks/" + admin.want(201, "POST /v1/webhooks", `{"url": "`+endpoint.URL+`", "attempts": 1}`)["id"]

	admin.want(201, "PUT /v1/sales/drop", `{"variants": {"42": 2}, "captcha": "none", "pay_within": "1h", "per_device": 5, "per_ip": 5,
		"ends_at": "2999-01-01T00:00:00Z", "login_url": "https://shop.example", "checkout_url": "https://shop.example", "color": "#1a73e8"}`)
	order := orderAndBeRefused(ann, admin)
	solveCaptchas(ann, admin)

	admin.want(200, "POST "+order+"/extend", fmt.Sprintf(`{"pay_by": %q}`, time.Now().Add(2*time.Hour).Format(time.RFC3339)))
	admin.want(200, "POST "+order+"/pay", `{"payment_ref": "pi_1"}`)
	admin.want(409, "POST "+order+"/pay", `{"payment_ref": "pi_2"}`)
	admin.want(400, "POST "+order+"/pay", `{}`)
	admin.want(413, "POST "+order+"/pay", strings.Repeat(" ", 1<<20+1))
	admin.want(404, "GET /v1/orders/"+uuid.NewString(), "")
	admin.want(409, "PATCH /v1/sales/drop", `{"variants": {"42": 0}}`)
	admin.want(200, "PATCH /v1/sales/drop", `{"variants": {"43": 1}, "requires": {"tier": "gold"}}`)
	admin.want(200, "POST /v1/blocks/import?kind=address&dry_run=false", "192.0.2.0/24\n")
	storetest.Eventually(t, "a delivery has given up", func() bool {
		var n int
		return db.Get(&n, `SELECT count(*) FROM deliveries WHERE next_at IS NULL`) == nil && n > 0
	})
	for _, path := range []string{
		order, "/v1/orders?sale=drop&limit=1", "/v1/orders?status=failed", "/v1/orders/export", "/v1/orders/export?format=jsonl", "/v1/shoppers/ann",
		"/v1/sales", "/v1/sales/drop", "/v1/sales/drop/funnel", "/v1/sales/drop/outcomes", "/v1/sales/drop/audit",
		"/v1/rules", "/v1/blocks?limit=1", "/v1/blocks/nginx", "/v1/failed", "/v1/failed/summary", "/v1/webhooks", hook + "/failed",
		"/v1/status", "/v1/history", "/v1/changes", "/v1/whoami", openapi.Path,
	} {
		admin.want(200, "GET "+path, "")
	}
	admin.want(200, "POST "+order+"/cancel", "")
	admin.want(409, "POST "+order+"/pay", `{"payment_ref": "pi_1"}`)
	admin.want(200, "DELETE /v1/shoppers/ann", "")
	admin.want(200, "POST /v1/failed/replay", `{"all": true, "dry_run": true}`)
	admin.want(200, "POST /v1/failed/discard", `{"sale": "drop", "limit": 1}`)
	admin.want(200, "POST /v1/sales/drop/repair", "")
	admin.want(200, "POST "+hook+"/retry", `{}`)
	admin.want(204, "DELETE "+hook, "")
	admin.want(201, "POST /v1/test-logins", `{"count": 2}`)
	admin.want(200, "PATCH /v1/rules", `{"mode": "busy", "message": "Back soon"}`)
	ann.want(503, "POST /v1/sales/image/tokens", `{}`)
	ann.want(200, "GET /v1/sales/image", "")
	admin.want(204, "DELETE /v1/sales/image", "")

	for _, s := range []*side{ann, admin} {
		for line, operation := range s.operations() {
			if !s.answered[operation.OperationID] {
				t.Errorf("%s never succeeded here", line)
			}
		}
	}
}

// orderAndBeRefused sells out the sale "drop", to ann and to a shopper whose order fails. It returns the path of her order.
func orderAndBeRefused(ann, admin *side) string {
	const tokens, orders = "POST /v1/sales/drop/tokens", "POST /v1/sales/drop/orders"
	buying := func(s *side) string {
		return fmt.Sprintf(`{"token": %q, "variant": "42"}`, s.want(201, tokens, `{}`)["token"])
	}
	ann.want(200, "GET /v1/sales/drop", "")
	ann.want(404, "GET /v1/sales/typo", "")
	ann.as("").want(401, tokens, `{}`)
	ann.want(400, orders, `{"quantity": "two"}`)
	ann.want(403, orders, `{"token": "forged", "variant": "42"}`)

	guest := ann.as(ann.want(201, "POST /v1/guests", "")["jwt"])
	suspect := ann.as(fleettest.Login("suspect"))
	hers, theirs, late := buying(ann), buying(suspect), buying(guest)
	admin.want(201, "POST /v1/blocks", `{"kind": "shopper", "value": "bot"}`)
	ann.as(fleettest.Login("bot")).want(403, tokens, `{}`)
	admin.want(204, "DELETE /v1/blocks?kind=shopper&value=bot", "")
	ticket := ann.want(202, orders, hers)
	admin.want(200, "GET /v1/orders/"+suspect.want(202, orders, theirs)["order_id"], "")
	guest.want(409, orders, late)
	admin.want(200, "GET /v1/orders/"+ticket["order_id"], "")

	for _, path := range []string{"/v1/tickets/" + ticket["ticket"], "/v1/tickets/" + ticket["ticket"] + "/events", "/v1/sales/drop/me", openapi.Path} {
		ann.want(200, "GET "+path, "")
	}
	ann.want(404, "GET /v1/tickets/forged/events", "")
	admin.want(200, "POST /v1/limits", `{"name": "tight", "route": "all", "rate": 1, "per": "1h"}`)
	ann.want(429, "GET /v1/sales/drop/me", "")
	ann.want(503, orders, hers)
	admin.want(200, "PATCH /v1/limits/tight", `{"algorithm": "fixed_window"}`)
	admin.want(400, "PATCH /v1/limits/tight", `{"rate": 0}`)
	admin.want(200, "DELETE /v1/limits/tight", "")
	return "/v1/orders/" + ticket["order_id"]
}

func solveCaptchas(ann, admin *side) {
	admin.want(201, "PUT /v1/sales/image", `{"stock": 1}`)
	admin.want(200, "PUT /v1/sales/image", `{"stock": 2}`)
	id := ann.want(201, "POST /v1/sales/image/captcha", "")["id"]
	ann.want(200, "POST /v1/sales/image/captcha/audio", `{"captcha_id": "`+id+`"}`)
	ann.want(403, "POST /v1/sales/image/tokens", `{"captcha_id": "`+id+`", "captcha_answer": "wrong"}`)
	admin.want(201, "PUT /v1/sales/pow", `{"stock": 1, "captcha": "pow"}`)
	ann.want(201, "POST /v1/sales/pow/captcha", "")
	ann.want(200, "POST /v1/devices", `{}`)
	admin.want(201, "PUT /v1/sales/fair", `{"stock": 1, "captcha": "none", "admission": "fair", "starts_at": "2999-01-01T00:00:00Z"}`)
	ann.want(202, "POST /v1/sales/fair/tokens", `{}`)
	ann.want(200, "GET /v1/sales/fair/me", "")
	ann.want(200, "GET /v1/sales/fair", "")
}
