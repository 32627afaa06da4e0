package admin

import (
	"cmp"
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getFailed(w http.ResponseWriter, r *http.Request) error {
	filter, err := queryFailed(r)
	if err != nil {
		return err
	}
	limit, err := queryLimit(r)
	if err != nil {
		return err
	}
	failed, err := s.Ledger.Failed(r.Context(), filter, limit)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, api.FailedOrders{Failed: failed})
}

func (s *server) getFailedSummary(w http.ResponseWriter, r *http.Request) error {
	filter, err := queryFailed(r)
	if err != nil {
		return err
	}
	summary, err := s.Ledger.FailedGroups(r.Context(), filter)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, summary)
}

type resolver func(context.Context, string, *sale.FailedFilter, int) (sale.FailedStep, []ledger.Outgoing, error)

// resolveFailed does one bounded step. The caller comes back with the cursor, so it can show progress and stop at any time.
func (s *server) resolveFailed(resolve resolver) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		action := api.FailedAction{Limit: sale.MaxPage}
		if err := web.Decode(w, r, maxBodyBytes, &action); err != nil {
			return err
		}
		if err := cmp.Or(action.Check(), sale.Between("limit", action.Limit, 1, sale.MaxPage)); err != nil {
			return err
		}
		if action.Empty() && !action.All {
			return sale.Invalid("all", "must be true, or sale, ids, error, since or until must select some orders")
		}
		if action.DryRun {
			summary, err := s.Ledger.FailedGroups(r.Context(), &action.FailedFilter)
			if err != nil {
				return err
			}
			return web.JSON(w, http.StatusOK, sale.FailedStep{Done: summary.Total})
		}
		step, owed, err := resolve(r.Context(), who(r), &action.FailedFilter, action.Limit)
		if err != nil {
			return err
		}
		_ = s.Outbox.Send(context.WithoutCancel(r.Context()), owed...) // the relay sends what this does not
		return web.JSON(w, http.StatusOK, step)
	}
}

func queryFailed(r *http.Request) (filter *sale.FailedFilter, err error) {
	query := r.URL.Query()
	filter = &sale.FailedFilter{Sale: query.Get("sale"), Error: query.Get("error")}
	if filter.Exact, err = queryFlag(r, "exact"); err != nil {
		return nil, err
	}
	for _, text := range query["id"] {
		id, err := uuid.Parse(text)
		if err != nil {
			return nil, sale.Invalid("id", "must be an order's id")
		}
		filter.IDs = append(filter.IDs, id)
	}
	if filter.After, err = queryAfter(r); err != nil {
		return nil, err
	}
	if filter.Since, err = queryTime(r, "since"); err != nil {
		return nil, err
	}
	if filter.Until, err = queryTime(r, "until"); err != nil {
		return nil, err
	}
	return filter, filter.Check()
}
