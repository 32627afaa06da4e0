// Package ingest is the shoppers' API: captcha, gate, token, order and ticket. It never writes to Postgres for a shopper.
package ingest

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/batch"
	"github.com/sluice/sluice/internal/captcha"
	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/limit"
	"github.com/sluice/sluice/internal/openapi"
	"github.com/sluice/sluice/internal/page"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/tickets"
	"github.com/sluice/sluice/internal/web"
)

const (
	maxBodyBytes = 4 << 10
	// With two batches of a sale under way, one is in Redis while the other is in Kafka. More would only make them smaller.
	batchesAtOnce = 2
)

type server struct {
	*service.Process
	keys     seal.Keys
	identity *identity.Verifier
	captchas *captcha.Maker
	tickets  *tickets.Finder

	limiter *limit.Limiter
	shedder *shed.Shedder
	blocks  blocks
	tallies tallies
	views   views

	entries  *batch.Batcher[*catalog.Listing, *entry]
	asks     *batch.Batcher[*catalog.Listing, *ask]
	orders   *batch.Batcher[*catalog.Listing, *order]
	receipts *batch.Batcher[sale.Ref, gate.Receipt]
}

// Start returns the shoppers' routes.
func Start(ctx context.Context, p *service.Process, keys seal.Keys, logins *identity.Verifier) (*chi.Mux, error) {
	s := &server{
		Process: p, keys: keys, identity: logins, captchas: captcha.New(keys), tickets: tickets.NewFinder(p, keys),
		limiter: limit.New(p.Gate.FleetLimits(keys).Take, p.Metrics), shedder: shed.New(p.Metrics),
	}
	s.entries = batch.New(gate.MaxBatch, batchesAtOnce, s.issue)
	s.asks = batch.New(gate.MaxAsks, batchesAtOnce, s.answerAsks)
	s.orders = batch.New(gate.MaxBatch, batchesAtOnce, s.place)
	s.receipts = batch.New(gate.MaxBatch, 1, s.markSent)
	p.Catalog.OnRules(func(rules *sale.Rules) {
		s.limiter.Set(rules.Limits, rules.LimitsEnabled)
		s.shedder.SetMax(rules.MaxInFlight)
	})
	if err := s.blocks.follow(ctx, p); err != nil {
		return nil, err
	}
	p.Go(s.shedder.Run)
	p.Every("add to the tallies", time.Second, s.flushTallies)
	p.Every("move the lines", moveLinesEvery, s.moveLines)

	router := web.NewRouter()
	router.Get("/v1/sales/{sale}", s.saleRoute(sale.RouteSale, s.getSale))
	router.Get("/v1/sales/{sale}/me", s.saleRoute(sale.RouteMe, s.getMe))
	router.Post("/v1/sales/{sale}/captcha", s.saleRoute(sale.RouteCaptcha, s.postCaptcha))
	router.Post("/v1/sales/{sale}/captcha/audio", s.saleRoute("audio", s.postAudio))
	router.Post("/v1/sales/{sale}/tokens", s.saleRoute(sale.RouteTokens, s.postToken))
	router.Post("/v1/sales/{sale}/orders", s.saleRoute(sale.RouteOrders, s.postOrder))
	router.Get("/v1/tickets/{ticket}", s.route(sale.RouteTickets, s.getTicket))
	router.Post("/v1/devices", s.route(sale.RouteDevices, s.postDevice))
	router.Get(openapi.Path, openapi.Shoppers.ServeHTTP)
	if logins.GuestsOn() {
		router.Post("/v1/guests", s.route(sale.RouteGuests, s.postGuest))
	}
	return router, page.Mount(router, p.Catalog.Sale)
}

func (s *server) route(name sale.Route, handle func(*visit) error) http.HandlerFunc {
	return s.Meter.Route(string(name), func(w http.ResponseWriter, r *http.Request) error {
		v := &visit{w: w, r: r}
		defer s.leave(v)
		return handle(v)
	})
}

func (s *server) saleRoute(name sale.Route, handle func(*visit) error) http.HandlerFunc {
	return s.route(name, func(v *visit) (err error) {
		if v.sale, err = s.Catalog.Sale(chi.URLParam(v.r, "sale")); err != nil {
			if name == sale.RouteOrders && sale.CodeOf(err) == sale.Unavailable {
				return s.unlistedOrder(v)
			}
			return err
		}
		if err = handle(v); sale.CodeOf(err) != "" {
			s.tallies.add(v.sale, "refused", string(sale.CodeOf(err)))
		}
		return err
	})
}
