package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/batch"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

const (
	amendBatch      = 500
	maxWaitingCalls = 10_000
	// Past this many unsent outbox rows, new ones are left to the relay.
	maxUnsent = 64
)

// till takes the shop's calls. Those that wait at the same time share a transaction.
type till struct {
	*server
	// Each kind of call has its own lane, so that no payment waits with a cancellation for the drain's lock.
	calls  *batch.Batcher[string, *ledger.Amendment]
	unsent *batch.Batcher[struct{}, ledger.Outgoing]
}

func (s *server) routeOrders() {
	t := &till{server: s}
	t.unsent = batch.New(maxUnsent, 1, func(_ struct{}, owed []ledger.Outgoing) {
		_ = s.Outbox.Send(context.Background(), owed...) // the relay sends what this does not
	})
	t.calls = batch.New(amendBatch, 2, func(_ string, amendments []*ledger.Amendment) {
		t.announce(s.Ledger.Amend(context.Background(), amendments))
	})
	s.handle(readers|shops, http.MethodGet, "/v1/orders", s.getOrders)
	s.handle(readers|shops, http.MethodGet, "/v1/orders/export", s.exporter())
	s.handle(readers|shops, http.MethodGet, "/v1/orders/{order_id}", t.getOrder)
	s.handle(admins|shops, http.MethodPost, "/v1/orders/{order_id}/pay", t.pay)
	s.handle(admins|shops, http.MethodPost, "/v1/orders/{order_id}/extend", t.extend)
	s.handle(admins|shops, http.MethodPost, "/v1/orders/{order_id}/cancel", t.cancel)

	s.handle(readers, http.MethodGet, "/v1/shoppers/{shopper}", s.getShopper)
	s.handle(admins, http.MethodDelete, "/v1/shoppers/{shopper}", t.eraseShopper)
}

// announce sends events in the background. Postgres has them, so no reply need wait for Kafka.
func (t *till) announce(owed []ledger.Outgoing) {
	for _, row := range owed {
		t.unsent.Go(struct{}{}, row, maxUnsent)
	}
}

func (t *till) getOrder(w http.ResponseWriter, r *http.Request) error {
	id, err := pathOrder(r)
	if err != nil {
		return err
	}
	order, err := t.Ledger.Order(r.Context(), id)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, order)
}

func (t *till) pay(w http.ResponseWriter, r *http.Request) error {
	var payment api.Payment
	if err := web.Decode(w, r, maxBodyBytes, &payment); err != nil {
		return err
	}
	if payment.PaymentRef == "" {
		return sale.Invalid("payment_ref", "is required: it tells a repeated call from a second payment")
	}
	if err := sale.CheckText("payment_ref", payment.PaymentRef, sale.MaxNameBytes); err != nil {
		return err
	}
	return t.amend(w, r, "pay", sale.Pay(payment.PaymentRef))
}

func (t *till) extend(w http.ResponseWriter, r *http.Request) error {
	var extension api.Extension
	if err := web.Decode(w, r, maxBodyBytes, &extension); err != nil {
		return err
	}
	if extension.PayBy.IsZero() || time.Until(extension.PayBy) > sale.MaxExtension {
		return sale.Invalid("pay_by", "must be a time at most a year ahead")
	}
	// Postgres keeps microseconds. With more, a repeat would look later than the first call.
	return t.amend(w, r, "extend", sale.Extend(extension.PayBy.UTC().Truncate(time.Microsecond)))
}

func (t *till) cancel(w http.ResponseWriter, r *http.Request) error {
	if err := web.Decode(w, r, maxBodyBytes, &struct{}{}); err != nil {
		return err
	}
	return t.amend(w, r, "cancel", sale.Cancel)
}

func (t *till) amend(w http.ResponseWriter, r *http.Request, action string, step sale.Step) error {
	id, err := pathOrder(r)
	if err != nil {
		return err
	}
	a := &ledger.Amendment{ID: id, Step: step}
	// The shop's calls are its daily business, and the order records them. An operator's are logged.
	if callerOf(r).role == admins {
		a.Who = who(r)
	}
	if !t.calls.Do(action, a, maxWaitingCalls) {
		return sale.Refuse(sale.Busy)
	}
	if sale.CodeOf(a.Err) == sale.NotFound {
		// An intent that was rejected or has failed is no order, but the step can say so.
		if unfilled, err := t.Ledger.Order(r.Context(), id); err == nil && !unfilled.Status.Sold() {
			a.Order, a.Err = unfilled, step(&unfilled, &sale.PayClock{})
		}
	}
	if a.Err != nil {
		return a.Err
	}
	return web.JSON(w, http.StatusOK, a.Order)
}

func pathOrder(r *http.Request) (uuid.UUID, error) {
	id, err := uuid.Parse(chi.URLParam(r, "order_id"))
	if err != nil {
		return id, sale.Refusef(sale.NotFound, "There is no order %.80q: an order's id is a UUID.", chi.URLParam(r, "order_id"))
	}
	return id, nil
}
