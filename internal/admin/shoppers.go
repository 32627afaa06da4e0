package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getShopper(w http.ResponseWriter, r *http.Request) error {
	shopper, err := pathShopper(r)
	if err != nil {
		return err
	}
	// Redis comes first, so an order that is written meanwhile is in one answer or in both.
	_, queued, queueErr := s.queuedOrders(r.Context(), shopper)
	reply := api.Shopper{Shopper: shopper}
	if reply.Orders, err = s.Ledger.History(r.Context(), shopper, sale.MaxPage); err != nil {
		return err
	}
	if queueErr != nil {
		reply.Incomplete = fmt.Sprintf("Queued orders may be missing: %v.", queueErr)
	} else if len(reply.Orders) == sale.MaxPage {
		reply.Incomplete = fmt.Sprintf("These are the newest %d orders.", sale.MaxPage)
	}
	for _, q := range queued {
		if !slices.ContainsFunc(reply.Orders, func(o sale.Order) bool { return o.OrderID == q.OrderID }) {
			q.Change, q.ChangedAt = string(sale.Queued), q.AcceptedAt
			reply.Orders = append(reply.Orders, q)
		}
	}
	slices.SortStableFunc(reply.Orders, func(a, b sale.Order) int { return b.AcceptedAt.Compare(a.AcceptedAt) })
	return web.JSON(w, http.StatusOK, reply)
}

// queuedOrders returns the sales that Redis holds, and the shopper's orders that are queued in them.
func (s *server) queuedOrders(ctx context.Context, shopper string) (refs []sale.Ref, queued []sale.Order, err error) {
	if err := cmp.Or(s.Catalog.Refresh(ctx), s.Catalog.Recount(ctx)); err != nil {
		return nil, nil, err
	}
	var closed error
	for _, listing := range s.Catalog.Live() {
		if refs = append(refs, listing.Ref()); !listing.Stock().Ready {
			closed = gate.ErrNotReady
		}
	}
	queued, err = s.Gate.Queued(ctx, refs, shopper)
	return refs, queued, cmp.Or(err, closed)
}

func (s *server) eraseShopper(w http.ResponseWriter, r *http.Request) error {
	shopper, err := pathShopper(r)
	if err != nil {
		return err
	}
	ctx, cancel := takeTime(w, r)
	defer cancel()
	refs, queued, err := s.queuedOrders(ctx, shopper)
	if err != nil {
		return err
	}
	// An intent in Kafka would bring the shopper back.
	if len(queued) > 0 {
		return sale.Refusef(sale.Conflict, "Order %s is still queued. Erase the shopper once it has drained.", queued[0].OrderID)
	}
	if err := s.Gate.Forget(ctx, refs, shopper); err != nil {
		return err
	}
	erasure, err := s.Ledger.Erase(ctx, who(r), shopper, func(orders []sale.Order, owed ...ledger.Outgoing) {
		s.announce(owed)
		_, _ = s.Gate.Apply(ctx, orders) // the events do it if this fails
	})
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, erasure)
}

func pathShopper(r *http.Request) (string, error) {
	shopper := chi.URLParam(r, "shopper")
	if r.URL.RawPath != "" { // only then does chi leave the escapes in
		shopper, _ = url.PathUnescape(shopper)
	}
	if shopper == "" {
		return "", sale.Invalid("shopper", "is missing")
	}
	return shopper, sale.CheckText("shopper", shopper, sale.MaxNameBytes)
}
