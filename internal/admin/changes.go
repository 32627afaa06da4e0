package admin

import (
	"math"
	"net/http"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getChanges(w http.ResponseWriter, r *http.Request) error {
	limit, err := queryLimit(r)
	if err != nil {
		return err
	}
	before, err := queryNumber(r, "before", 0, 0, math.MaxInt)
	if err != nil {
		return err
	}
	changes, err := s.Ledger.Changes(r.Context(), int64(before), limit)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, api.Changes{Changes: changes})
}
