package admin

import (
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// postLimit adds a limit, in place of any of the same name.
func (s *server) postLimit(w http.ResponseWriter, r *http.Request) error {
	var limit sale.Limit
	if err := web.Decode(w, r, maxBodyBytes, &limit); err != nil {
		return err
	}
	if err := limit.Check(); err != nil {
		return err
	}
	return s.changeLimit(w, r, limit.Name, func(limits []sale.Limit, i int) ([]sale.Limit, error) {
		if i < 0 {
			return append(limits, limit), nil
		}
		return slices.Replace(limits, i, i+1, limit), nil
	})
}

func (s *server) deleteLimit(w http.ResponseWriter, r *http.Request) error {
	name := chi.URLParam(r, "name")
	return s.changeLimit(w, r, name, func(limits []sale.Limit, i int) ([]sale.Limit, error) {
		if i < 0 {
			return nil, sale.Refusef(sale.NotFound, "there is no limit %.80q", name)
		}
		return slices.Delete(limits, i, i+1), nil
	})
}

// changeLimit changes one entry of the rule `limits`, so that two operators do not undo each other's work.
// It gives change the limits, and the place of the named one or -1.
func (s *server) changeLimit(w http.ResponseWriter, r *http.Request, name string, change func([]sale.Limit, int) ([]sale.Limit, error)) error {
	rules, err := s.Ledger.ChangeRules(r.Context(), who(r), func(rules *sale.Rules) (err error) {
		rules.Limits, err = change(rules.Limits, slices.IndexFunc(rules.Limits, func(l sale.Limit) bool { return l.Name == name }))
		return err
	})
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, api.Limits{Enabled: rules.LimitsEnabled, Limits: rules.Limits})
}
