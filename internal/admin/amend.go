package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/api"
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

// takeAmendments runs the calls that waited at the same time in one transaction.
func (s *server) takeAmendments(_ string, amendments []*ledger.Amendment) {
	s.announce(s.Ledger.Amend(context.Background(), amendments))
}

func (s *server) sendOwed(_ struct{}, owed []ledger.Outgoing) {
	_ = s.Outbox.Send(context.Background(), owed...) // the relay sends what this does not
}

// announce sends events in the background. Postgres has them, so no reply need wait for Kafka.
func (s *server) announce(owed []ledger.Outgoing) {
	for _, row := range owed {
		s.unsent.Go(struct{}{}, row, maxUnsent)
	}
}

func (s *server) payOrder(w http.ResponseWriter, r *http.Request) error {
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
	return s.amend(w, r, "pay", sale.Pay(payment.PaymentRef))
}

func (s *server) extendOrder(w http.ResponseWriter, r *http.Request) error {
	var extension api.Extension
	if err := web.Decode(w, r, maxBodyBytes, &extension); err != nil {
		return err
	}
	if extension.PayBy.IsZero() || time.Until(extension.PayBy) > sale.MaxExtension {
		return sale.Invalid("pay_by", "must be a time at most a year ahead")
	}
	// Postgres keeps microseconds. With more, a repeat would look later than the first call.
	return s.amend(w, r, "extend", sale.Extend(extension.PayBy.UTC().Truncate(time.Microsecond)))
}

func (s *server) cancelOrder(w http.ResponseWriter, r *http.Request) error {
	if err := web.Decode(w, r, maxBodyBytes, &struct{}{}); err != nil {
		return err
	}
	return s.amend(w, r, "cancel", sale.Cancel)
}

func (s *server) amend(w http.ResponseWriter, r *http.Request, action string, step sale.Step) error {
	id, err := pathOrder(r)
	if err != nil {
		return err
	}
	a := &ledger.Amendment{ID: id, Step: step}
	// The shop's calls are its daily business, and the order records them. An operator's are logged.
	if callerOf(r).role == admins {
		a.Who = who(r)
	}
	if !s.amendments.Do(action, a, maxWaitingCalls) {
		return sale.Refuse(sale.Busy)
	}
	if sale.CodeOf(a.Err) == sale.NotFound {
		// An intent that was rejected or has failed is no order, but the step can say so.
		if unfilled, err := s.Ledger.Order(r.Context(), id); err == nil && !unfilled.Status.Sold() {
			a.Order, a.Err = unfilled, step(&unfilled, &sale.PayClock{})
		}
	}
	if a.Err != nil {
		return a.Err
	}
	return web.JSON(w, http.StatusOK, a.Order)
}
