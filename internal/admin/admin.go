// Package admin is the API for operators and for the shop's back end.
package admin

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/openapi"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/web"
)

const (
	maxBodyBytes = 1 << 20
	// An audit or a repair reads every order of its sale.
	longTimeout = 10 * time.Minute
)

type server struct {
	*service.Process
	keys     seal.Keys
	tokens   *Tokens
	router   *chi.Mux
	history  history
	censuses censuses
}

// Start returns the admin API.
func Start(p *service.Process, keys seal.Keys, tokens *Tokens) http.Handler {
	s := &server{Process: p, keys: keys, tokens: tokens, router: web.NewRouter()}
	p.Every("sample the queue", time.Second, s.sample)

	s.handle(readers, http.MethodGet, "/v1/status", s.getStatus)
	s.handle(readers, http.MethodGet, "/v1/history", s.getHistory)
	s.handle(readers, http.MethodGet, "/v1/changes", s.getChanges)
	s.handle(readers, http.MethodGet, "/v1/rules", s.getRules)
	s.handle(admins, http.MethodPatch, "/v1/rules", s.patchRules)
	s.routeLimits()
	s.routeBlocks()

	s.handle(readers, http.MethodGet, "/v1/sales", s.getSales)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}", s.getSale)
	s.handle(admins, http.MethodPut, "/v1/sales/{sale}", s.saveSale)
	s.handle(admins, http.MethodPatch, "/v1/sales/{sale}", s.saveSale)
	s.handle(admins, http.MethodDelete, "/v1/sales/{sale}", s.deleteSale)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}/funnel", s.getFunnel)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}/outcomes", s.getOutcomes)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}/audit", s.getAudit)
	s.handle(admins, http.MethodPost, "/v1/sales/{sale}/repair", s.postRepair)

	s.handle(readers, http.MethodGet, "/v1/failed", s.getFailed)
	s.handle(readers, http.MethodGet, "/v1/failed/summary", s.getFailedSummary)
	s.handle(admins, http.MethodPost, "/v1/failed/replay", s.resolveFailed(p.Ledger.Replay))
	s.handle(admins, http.MethodPost, "/v1/failed/discard", s.resolveFailed(p.Ledger.Discard))

	s.handle(admins, http.MethodPost, "/v1/test-logins", s.postTestLogins)
	s.routeOrders()
	s.routeWebhooks()
	s.routeConsole()
	s.router.Get(openapi.Path, openapi.Admin.ServeHTTP)
	return s.router
}

// handle adds a route for some roles. Operators are trusted with the cause of an outage, which shoppers are not.
func (s *server) handle(allowed role, method, path string, handle web.Handler) {
	s.router.Method(method, path, s.Meter.Route("admin", func(w http.ResponseWriter, r *http.Request) error {
		r, err := s.authorize(r, allowed)
		if err == nil {
			err = handle(w, r)
		}
		if err != nil && sale.CodeOf(err) == "" {
			s.Log.Warn("cannot answer", "route", method+" "+path, "error", err)
			return sale.Refusef(sale.Unavailable, "%v", err)
		}
		return err
	}))
}

// pathSale reads the sale that the path names from Postgres, so that it shows a change made a moment ago.
func (s *server) pathSale(r *http.Request) (*sale.Sale, error) {
	id := chi.URLParam(r, "sale")
	if sale.CheckID("sale", id) != nil {
		return nil, sale.Refusef(sale.NotFound, "there is no sale %.80q", id)
	}
	return s.Ledger.Sale(r.Context(), id)
}

// takeTime lifts the server's timeout for a long job.
func takeTime(w http.ResponseWriter, r *http.Request) (context.Context, context.CancelFunc) {
	web.Allow(w, longTimeout+time.Minute)
	return context.WithTimeout(r.Context(), longTimeout)
}

// queryNumber reads an optional whole number from the query.
func queryNumber(r *http.Request, name string, fallback, low, high int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, sale.Invalid(name, "must be a whole number")
	}
	return n, sale.Between(name, n, low, high)
}

func queryLimit(r *http.Request) (int, error) { return queryNumber(r, "limit", 100, 1, sale.MaxPage) }

// queryTime reads an optional time from the query.
func queryTime(r *http.Request, name string) (*time.Time, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return nil, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, sale.Invalid(name, "must be a time with a zone, such as 2027-03-01T10:00:00Z")
	}
	return &t, nil
}
