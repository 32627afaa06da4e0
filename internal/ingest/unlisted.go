package ingest

import (
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/web"
)

// unlistedOrder answers an order for a sale that was made since this ingest last reached Postgres.
// Another ingest may have accepted the token already, so a plain refusal could be false.
func (s *server) unlistedOrder(v *visit) error {
	login, err := s.identity.Login(v.r)
	if err != nil {
		return err
	}
	var request orderRequest
	if err := web.Decode(v.w, v.r, maxBodyBytes, &request); err != nil {
		return err
	}
	named := seal.ReadTicket(request.Token[:min(len(request.Token), sale.TicketLength)])
	token, ok := s.keys.OpenToken(request.Token, named.SaleUID, login.Shopper)
	if !ok {
		return sale.Refuse(sale.TokenInvalid)
	}
	return unknown(token, nil)
}
