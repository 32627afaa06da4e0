package ingest

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getTicket(v *visit) error {
	if err := s.enter(v, sale.RouteTickets, shed.Poll); err != nil {
		return err
	}
	ticket, err := s.tickets.Find(v.r.Context(), chi.URLParam(v.r, "ticket"))
	if err != nil {
		return err
	}
	return web.Encoded(v.w, http.StatusOK, ticket.JSON())
}

type meReply struct {
	Tickets []sale.Ticket `json:"tickets"`
	Line    *sale.Waiting `json:"line,omitempty"`
}

func (s *server) getMe(v *visit) error {
	if err := s.logIn(v); err != nil {
		return err
	}
	if err := s.enter(v, sale.RouteMe, shed.Poll); err != nil {
		return err
	}
	tickets, err := s.tickets.Of(v.r.Context(), v.sale, v.login.Shopper)
	if err != nil {
		return err
	}
	place, err := s.placeInLine(v)
	if err != nil {
		return err
	}
	return web.JSON(v.w, http.StatusOK, &meReply{Tickets: tickets, Line: place})
}
