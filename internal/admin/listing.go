package admin

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// getSales lists the sales whose id or title holds the text in search.
func (s *server) getSales(w http.ResponseWriter, r *http.Request) error {
	search, sort := strings.ToLower(r.URL.Query().Get("search")), cmp.Or(r.URL.Query().Get("sort"), "start")
	limit, err := queryNumber(r, "limit", math.MaxInt32, 1, math.MaxInt32)
	if err := cmp.Or(err, sale.OneOf("sort", sort, "start", "activity")); err != nil {
		return err
	}
	if err := s.Catalog.Refresh(r.Context()); err != nil {
		return err
	}
	var found []*api.Sale
	for _, view := range s.saleViews(r.Context(), s.Catalog.All()...) {
		if strings.Contains(strings.ToLower(view.ID), search) || strings.Contains(strings.ToLower(view.Title), search) {
			view.Variants, view.VariantsLeft = nil, nil
			found = append(found, &view)
		}
	}
	slices.SortFunc(found, map[string]func(a, b *api.Sale) int{"start": latestFirst, "activity": busiestFirst}[sort])
	list := api.Sales{Sales: []api.Sale{}, Total: len(found)}
	for _, view := range found[:min(limit, len(found))] {
		list.Sales = append(list.Sales, *view)
	}
	return web.JSON(w, http.StatusOK, list)
}

func latestFirst(a, b *api.Sale) int {
	return cmp.Or(b.StartsAt.Compare(a.StartsAt), strings.Compare(a.ID, b.ID))
}

// A sale that has begun stays in its place when it sells out or is paused.
var stages = map[sale.State]int{sale.StateUpcoming: 1, sale.StateEnded: 2}

// busiestFirst puts first the sales with orders in the queue, then those under way, those to come, and those that are over.
func busiestFirst(a, b *api.Sale) int {
	order := latestFirst(a, b)
	if a.State == sale.StateUpcoming {
		order = -order
	}
	return cmp.Or(min(b.Queued, 1)-min(a.Queued, 1), stages[a.State]-stages[b.State], order)
}
