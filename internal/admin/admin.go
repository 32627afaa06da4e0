// Package admin is the API for operators and for the shop's back end.
package admin

import (
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/batch"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/web"
)

const maxBodyBytes = 1 << 20

type server struct {
	*service.Process
	keys   seal.Keys
	tokens *Tokens
	router *chi.Mux

	history  history
	censuses censuses
	// Each kind of amendment has its own lane, so that no payment waits with a cancellation for the drain's lock.
	amendments *batch.Batcher[string, *ledger.Amendment]
	unsent     *batch.Batcher[struct{}, ledger.Outgoing]
	exports    chan struct{}
	// importing admits one file at a time, since a whole file is checked in memory before any of it is stored.
	importing sync.Mutex
}

// Start returns the admin API.
func Start(p *service.Process, keys seal.Keys, tokens *Tokens) http.Handler {
	s := &server{Process: p, keys: keys, tokens: tokens, router: web.NewRouter(), exports: make(chan struct{}, maxExports)}
	s.amendments, s.unsent = batch.New(amendBatch, 2, s.takeAmendments), batch.New(maxUnsent, 1, s.sendOwed)
	p.Every("sample the queue", time.Second, s.sample)
	p.Every("lift expired blocks", 2*time.Second, p.Ledger.SweepBlocks)
	s.route()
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
