package admin

import (
	"net/http"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getRules(w http.ResponseWriter, r *http.Request) error {
	rules, err := s.Ledger.Rules(r.Context())
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, rules)
}

func (s *server) patchRules(w http.ResponseWriter, r *http.Request) error {
	body, err := web.Body(w, r, maxBodyBytes)
	if err != nil {
		return err
	}
	rules, err := s.Ledger.ChangeRules(r.Context(), who(r), func(rules *sale.Rules) error {
		err := web.Parse(body, rules)
		// A null list is an empty one.
		rules.Limits, rules.LowPriority = append([]sale.Limit{}, rules.Limits...), append([]string{}, rules.LowPriority...)
		return err
	})
	if err != nil {
		return err
	}
	_ = s.Catalog.Refresh(r.Context()) // so that this process's next status shows it
	return web.JSON(w, http.StatusOK, rules)
}
