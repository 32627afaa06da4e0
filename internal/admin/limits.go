package admin

import (
	"cmp"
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
		if r.Header.Get("If-None-Match") == "*" {
			return nil, sale.Refusef(sale.Conflict, "limit %q exists already", limit.Name)
		}
		return slices.Replace(limits, i, i+1, limit), nil
	})
}

// patchLimit lays the fields that were sent over a limit.
func (s *server) patchLimit(w http.ResponseWriter, r *http.Request) error {
	body, err := web.Body(w, r, maxBodyBytes)
	if err != nil {
		return err
	}
	name := chi.URLParam(r, "name")
	return s.changeLimit(w, r, name, func(limits []sale.Limit, i int) ([]sale.Limit, error) {
		if i < 0 {
			return nil, noLimit(name)
		}
		type fields sale.Limit // a Limit's own decoder starts from the defaults
		limit := &limits[i]
		if err := web.Parse(body, (*fields)(limit)); err != nil {
			return nil, err
		}
		if limit.Burst = cmp.Or(limit.Burst, limit.Rate); limit.Algorithm != sale.TokenBucket {
			limit.Burst = 0
		}
		return limits, limit.Check()
	})
}

func (s *server) deleteLimit(w http.ResponseWriter, r *http.Request) error {
	name := chi.URLParam(r, "name")
	return s.changeLimit(w, r, name, func(limits []sale.Limit, i int) ([]sale.Limit, error) {
		if i < 0 {
			return nil, noLimit(name)
		}
		return slices.Delete(limits, i, i+1), nil
	})
}

func noLimit(name string) error { return sale.Refusef(sale.NotFound, "there is no limit %.80q", name) }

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
