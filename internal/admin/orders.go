package admin

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/export"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

const (
	// Each export holds a database connection, and the shop's calls need the others.
	maxExports = 2
	// An export is cut off if its reader takes longer than this over a page.
	exportPatience = time.Minute
)

func (s *server) getOrders(w http.ResponseWriter, r *http.Request) error {
	filter, err := s.queryOrders(r)
	if err != nil {
		return err
	}
	limit, err := queryLimit(r)
	if err != nil {
		return err
	}
	var page api.Orders
	if page.Orders, err = s.Ledger.Orders(r.Context(), filter, limit+1); err != nil {
		return err
	}
	if len(page.Orders) > limit {
		page.Orders, page.Next = page.Orders[:limit], &page.Orders[limit-1].OrderID
	}
	return web.JSON(w, http.StatusOK, page)
}

func (s *server) exportOrders(w http.ResponseWriter, r *http.Request) error {
	select {
	case s.exports <- struct{}{}:
		defer func() { <-s.exports }()
	default:
		return sale.Refusef(sale.Busy, "At most %d exports may run at once.", maxExports)
	}
	filter, err := s.queryOrders(r)
	if err != nil {
		return err
	}
	format, known := export.Formats[strings.ToLower(cmp.Or(r.URL.Query().Get("format"), "csv"))]
	if !known {
		return sale.Invalid("format", "must be csv or jsonl")
	}
	return s.sendLong(w, r, format.ContentType, func(ctx context.Context, out io.Writer) error {
		write := format.Start(out)
		if err := s.Ledger.Export(ctx, filter, func(orders []sale.Order) error {
			web.Allow(w, exportPatience)
			return write(orders)
		}); err != nil {
			return err
		}
		return write(nil) // even no orders make a header row
	})
}

func (s *server) queryOrders(r *http.Request) (filter *ledger.OrderFilter, err error) {
	query := r.URL.Query()
	filter = &ledger.OrderFilter{Status: sale.Status(strings.ToLower(query.Get("status"))), Shopper: query.Get("shopper")}
	if filter.After, err = queryAfter(r); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		sale.OneOf("status", cmp.Or(filter.Status, sale.Paid), sale.Confirmed, sale.Paid, sale.Cancelled, sale.Expired, sale.Rejected, sale.Failed),
		sale.CheckText("shopper", filter.Shopper, sale.MaxNameBytes),
		sale.CheckText("sale", query.Get("sale"), sale.MaxNameBytes),
	); err != nil {
		return nil, err
	}
	if id := query.Get("sale"); id != "" {
		filter.Sale, err = s.Ledger.Sale(r.Context(), id)
	}
	return filter, err
}

func (s *server) getOrder(w http.ResponseWriter, r *http.Request) error {
	id, err := pathOrder(r)
	if err != nil {
		return err
	}
	order, err := s.Ledger.Order(r.Context(), id)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, order)
}

func pathOrder(r *http.Request) (uuid.UUID, error) {
	id, err := uuid.Parse(chi.URLParam(r, "order_id"))
	if err != nil {
		return id, sale.Refusef(sale.NotFound, "There is no order %.80q: an order's id is a UUID.", chi.URLParam(r, "order_id"))
	}
	return id, nil
}
