package admin

import (
	"cmp"
	"net/http"
	"strings"
	"time"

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

func (s *server) exporter() web.Handler {
	running := make(chan struct{}, maxExports)
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case running <- struct{}{}:
			defer func() { <-running }()
			return s.exportOrders(w, r)
		default:
			return sale.Refusef(sale.Busy, "At most %d exports may run at once.", maxExports)
		}
	}
}

func (s *server) exportOrders(w http.ResponseWriter, r *http.Request) error {
	if !r.ProtoAtLeast(1, 1) {
		return sale.Refusef(sale.InvalidRequest, "In HTTP/1.0 an export that was cut off looks whole. Have the client or its proxy use HTTP/1.1.")
	}
	filter, err := s.queryOrders(r)
	if err != nil {
		return err
	}
	format := strings.ToLower(cmp.Or(r.URL.Query().Get("format"), "csv"))
	file, err := export.New(w, format)
	if err != nil {
		return err
	}
	begun := false
	write := func(orders []sale.Order) error {
		if !begun {
			w.Header().Set("Content-Type", file.ContentType)
			w.Header().Set("Content-Disposition", "attachment; filename=orders."+format)
			w.Header().Set("Cache-Control", "no-store")
		}
		begun = true
		web.Allow(w, exportPatience)
		return file.Write(orders)
	}
	if err = s.Ledger.Export(r.Context(), filter, write); err == nil {
		err = write(nil) // even no orders make a header row
	}
	if err != nil && begun {
		s.Log.Warn("an export was cut off", "error", err)
		panic(http.ErrAbortHandler) // the 200 has gone, so only a broken connection can tell the client
	}
	return err
}

func (s *server) queryOrders(r *http.Request) (filter *ledger.OrderFilter, err error) {
	query := r.URL.Query()
	filter = &ledger.OrderFilter{Status: sale.Status(strings.ToLower(query.Get("status"))), Shopper: query.Get("shopper")}
	if filter.After, err = uuid.Parse(cmp.Or(query.Get("after"), uuid.Nil.String())); err != nil {
		return nil, sale.Invalid("after", "must be an order's id")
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
