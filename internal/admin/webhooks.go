package admin

import (
	"cmp"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/internal/webhook"
)

const retryStep = 20_000

func ofWebhook(handle func(w http.ResponseWriter, r *http.Request, id string) error) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id := chi.URLParam(r, "webhook")
		if sale.CheckText("webhook", id, sale.MaxNameBytes) != nil {
			return sale.Refusef(sale.NotFound, "there is no webhook %.80q", id)
		}
		return handle(w, r, id)
	}
}

func (s *server) getWebhooks(w http.ResponseWriter, r *http.Request) error {
	endpoints, err := s.Ledger.Endpoints(r.Context())
	if err != nil {
		return err
	}
	list := api.Webhooks{Webhooks: make([]sale.Webhook, len(endpoints))}
	for i, e := range endpoints {
		list.Webhooks[i] = e.Webhook
	}
	return web.JSON(w, http.StatusOK, list)
}

func (s *server) postWebhook(w http.ResponseWriter, r *http.Request) error {
	terms := sale.DefaultWebhookTerms()
	if err := web.Decode(w, r, maxBodyBytes, &terms); err != nil {
		return err
	}
	added, secret, err := webhook.Add(r.Context(), s.Process, who(r), &terms)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusCreated, api.NewWebhook{Webhook: added, Secret: secret})
}

func (s *server) deleteWebhook(w http.ResponseWriter, r *http.Request, id string) error {
	if err := s.Ledger.RemoveWebhook(r.Context(), who(r), id); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *server) getFailedDeliveries(w http.ResponseWriter, r *http.Request, id string) error {
	after := r.URL.Query().Get("after")
	limit, err := queryLimit(r)
	if err := cmp.Or(err, sale.CheckText("after", after, sale.MaxNameBytes)); err != nil {
		return err
	}
	failed, err := s.Ledger.FailedDeliveries(r.Context(), id, after, limit)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, api.FailedDeliveries{Deliveries: failed})
}

func (s *server) postWebhookRetry(w http.ResponseWriter, r *http.Request, id string) error {
	var request api.WebhookRetry
	err := web.Decode(w, r, maxBodyBytes, &request)
	for _, delivery := range request.IDs {
		err = cmp.Or(err, sale.CheckText("ids", delivery, sale.MaxNameBytes))
	}
	if err := cmp.Or(err, sale.CheckText("after", request.After, sale.MaxNameBytes)); err != nil {
		return err
	}
	step, err := s.Ledger.RetryDeliveries(r.Context(), who(r), id, request.IDs, request.After, retryStep)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, step)
}
