package admin

import (
	"net/http"

	"github.com/sluice/sluice/internal/repair"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getAudit(w http.ResponseWriter, r *http.Request) error { return s.audit(w, r, false) }

// postRepair answers with an audit of what is left.
func (s *server) postRepair(w http.ResponseWriter, r *http.Request) error { return s.audit(w, r, true) }

func (s *server) audit(w http.ResponseWriter, r *http.Request, mend bool) error {
	stored, err := s.pathSale(r)
	if err != nil {
		return err
	}
	ctx, cancel := takeTime(w, r)
	defer cancel()
	if mend {
		if err := repair.Restore(ctx, s.Process, who(r), stored); err != nil {
			return err
		}
	}
	audit, err := repair.Audit(ctx, s.Process, stored)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, audit)
}
