package main

import (
	_ "embed"
	"html/template"
	"maps"
	"net/http"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type settings struct{ saleURL, adminURL, shopToken, jwtSecret, webhookSecret string }

// order is the part of Sluice's order that this shop uses.
type order struct {
	ID       string `json:"order_id"`
	Shopper  string `json:"shopper_id"`
	Sale     string `json:"sale"`
	Quantity int    `json:"quantity"`
	Status   string `json:"status"`
	Version  int    `json:"version"`
}

type shop struct {
	settings
	verifier *standardwebhooks.Webhook

	// orders stands in for the shop's database.
	mu     sync.Mutex
	orders map[string]order
}

func newShop(cfg settings) (*shop, error) {
	verifier, err := standardwebhooks.NewWebhook(cfg.webhookSecret)
	return &shop{settings: cfg, verifier: verifier, orders: map[string]order{}}, err
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) { show(w, http.StatusOK, "login", nil) })
	mux.HandleFunc("POST /login", s.logIn)
	mux.HandleFunc("POST /webhooks", s.receive)
	mux.HandleFunc("GET /{$}", s.forShopper(s.listOrders))
	mux.HandleFunc("GET /pay/{order}", s.forShopper(s.checkout))
	mux.HandleFunc("POST /pay/{order}", s.forShopper(s.checkout))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (s *shop) listOrders(w http.ResponseWriter, _ *http.Request, shopper string) {
	s.mu.Lock()
	theirs := maps.Clone(s.orders)
	s.mu.Unlock()
	maps.DeleteFunc(theirs, func(_ string, o order) bool { return o.Shopper != shopper })
	show(w, http.StatusOK, "orders", theirs)
}

//go:embed pages.html
var pagesText string

var pages = template.Must(template.New("").Parse(pagesText))

func show(w http.ResponseWriter, status int, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pages.ExecuteTemplate(w, page, data) // only fails if the browser has gone
}
