package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/repair"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// Every process polls the counts of each sale that is not archived.
const maxLiveSales = 10_000

func (s *server) getSale(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.pathSale(r)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, s.saleViews(r.Context(), s.Catalog.Fresh(r.Context(), stored))[0])
}

func (s *server) saleViews(ctx context.Context, listings ...*catalog.Listing) []api.Sale {
	lines, _ := s.Catalog.LineSizes(ctx, listings...) // the terms must show even while Redis is down
	views := make([]api.Sale, len(listings))
	for i, l := range listings {
		views[i] = saleView(l)
		views[i].Waiting = lines[l].Waiting
	}
	return views
}

func saleView(l *catalog.Listing) api.Sale {
	view, stock := api.Sale{Sale: *l.Sale, State: l.State(time.Now())}, l.Stock()
	if !l.Archived {
		view.Remaining, view.Sold, view.Queued, view.Failed = stock.Unclaimed, stock.Sold.Total(), stock.Queued, stock.Failed
	}
	if len(l.Variants) > 0 {
		view.VariantsLeft = sale.Units{}
		for variant := range l.Variants {
			view.VariantsLeft[variant] = stock.Left[variant]
		}
	}
	return view
}

// saveSale raises stock in Postgres first and lowers it in Redis first, so the gate never offers more than Postgres has.
func (s *server) saveSale(w http.ResponseWriter, r *http.Request) error {
	id, status := chi.URLParam(r, "sale"), http.StatusOK
	if err := sale.CheckID("the sale's id", id); err != nil {
		return err
	}
	body, err := web.Body(w, r, maxBodyBytes)
	if err != nil {
		return err
	}
	saved, err := s.Ledger.SaveSale(r.Context(), who(r), id, func(ctx context.Context, old, next *sale.Sale) error {
		if old == nil && r.Method == http.MethodPatch {
			return sale.Refusef(sale.NotFound, "there is no sale %q", id)
		}
		if old != nil && r.Header.Get("If-None-Match") == "*" {
			return sale.Refusef(sale.Conflict, "sale %q exists already", id)
		}
		if err := edit(old, next, body, r.Method == http.MethodPut); err != nil {
			return err
		}
		if old != nil {
			return s.lowerStock(ctx, old, next.Units())
		}
		if status = http.StatusCreated; len(s.Catalog.Live()) >= maxLiveSales {
			return sale.Refusef(sale.Conflict, "there may be at most %d sales that are not archived", maxLiveSales)
		}
		_ = s.Gate.Create(ctx, next) // if Redis is down, repair opens the sale later
		return nil
	})
	if err != nil {
		return err
	}
	if status == http.StatusOK {
		_ = repair.SyncStock(r.Context(), s.Process, saved.Ref()) // repair does it if this fails
	}
	return web.JSON(w, status, s.saleViews(r.Context(), s.Catalog.Fresh(r.Context(), saved))[0])
}

func (s *server) lowerStock(ctx context.Context, old *sale.Sale, units sale.Units) error {
	for variant, was := range old.Units() {
		if units[variant] < was {
			return s.Gate.LowerStock(ctx, old.Ref(), units)
		}
	}
	return nil
}

func (s *server) deleteSale(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.pathSale(r)
	if err != nil {
		return err
	}
	ctx, cancel := takeTime(w, r)
	defer cancel()
	ref, err := s.Ledger.DeleteSale(ctx, who(r), stored.ID, func(ctx context.Context, doomed *sale.Sale, hasOrders bool) error {
		if doomed.Test {
			return nil
		}
		if !hasOrders && !doomed.Archived {
			// Taking all stock off sale both looks for claims and keeps out new ones.
			err := s.Gate.LowerStock(ctx, doomed.Ref(), nil)
			if hasOrders = sale.CodeOf(err) == sale.Conflict; !hasOrders {
				return err
			}
		}
		if hasOrders {
			return sale.Refusef(sale.Conflict, "sale %q has orders or claims, so it can be ended but not deleted", doomed.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	_ = repair.Sweep(ctx, s.Process, ref) // repair sweeps again anyway
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// pathSale reads the sale that the path names from Postgres, so that it shows a change made a moment ago.
func (s *server) pathSale(r *http.Request) (*sale.Sale, error) {
	id := chi.URLParam(r, "sale")
	if sale.CheckID("sale", id) != nil {
		return nil, sale.Refusef(sale.NotFound, "there is no sale %.80q", id)
	}
	return s.Ledger.Sale(r.Context(), id)
}
