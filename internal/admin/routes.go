package admin

import (
	"net/http"

	"github.com/sluice/sluice/internal/console"
	"github.com/sluice/sluice/internal/openapi"
)

// route lists all that the admin API serves, and to whom.
func (s *server) route() {
	console.Mount(s.router)
	s.router.Get(openapi.Path, openapi.Admin.ServeHTTP)

	s.handle(readers, http.MethodGet, "/v1/status", s.getStatus)
	s.handle(readers, http.MethodGet, "/v1/history", s.getHistory)
	s.handle(readers, http.MethodGet, "/v1/changes", s.getChanges)
	s.handle(readers, http.MethodGet, "/v1/whoami", getCaller)
	s.handle(admins, http.MethodPost, "/v1/test-logins", s.postTestLogins)

	s.handle(readers, http.MethodGet, "/v1/sales", s.getSales)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}", s.getSale)
	s.handle(admins, http.MethodPut, "/v1/sales/{sale}", s.saveSale)
	s.handle(admins, http.MethodPatch, "/v1/sales/{sale}", s.saveSale)
	s.handle(admins, http.MethodDelete, "/v1/sales/{sale}", s.deleteSale)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}/funnel", s.getFunnel)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}/outcomes", s.getOutcomes)
	s.handle(readers, http.MethodGet, "/v1/sales/{sale}/audit", s.getAudit)
	s.handle(admins, http.MethodPost, "/v1/sales/{sale}/repair", s.postRepair)

	s.handle(readers|shops, http.MethodGet, "/v1/orders", s.getOrders)
	s.handle(readers|shops, http.MethodGet, "/v1/orders/export", s.exportOrders)
	s.handle(readers|shops, http.MethodGet, "/v1/orders/{order_id}", s.getOrder)
	s.handle(admins|shops, http.MethodPost, "/v1/orders/{order_id}/pay", s.payOrder)
	s.handle(admins|shops, http.MethodPost, "/v1/orders/{order_id}/extend", s.extendOrder)
	s.handle(admins|shops, http.MethodPost, "/v1/orders/{order_id}/cancel", s.cancelOrder)
	s.handle(readers, http.MethodGet, "/v1/shoppers/{shopper}", s.getShopper)
	s.handle(admins, http.MethodDelete, "/v1/shoppers/{shopper}", s.eraseShopper)

	s.handle(readers, http.MethodGet, "/v1/failed", s.getFailed)
	s.handle(readers, http.MethodGet, "/v1/failed/summary", s.getFailedSummary)
	s.handle(admins, http.MethodPost, "/v1/failed/replay", s.resolveFailed(s.Ledger.Replay))
	s.handle(admins, http.MethodPost, "/v1/failed/discard", s.resolveFailed(s.Ledger.Discard))

	s.handle(readers, http.MethodGet, "/v1/rules", s.getRules)
	s.handle(admins, http.MethodPatch, "/v1/rules", s.patchRules)
	s.handle(admins, http.MethodPost, "/v1/limits", s.postLimit)
	s.handle(admins, http.MethodPatch, "/v1/limits/{name}", s.patchLimit)
	s.handle(admins, http.MethodDelete, "/v1/limits/{name}", s.deleteLimit)

	s.handle(readers, http.MethodGet, "/v1/blocks", s.getBlocks)
	s.handle(admins, http.MethodPost, "/v1/blocks", s.postBlock)
	s.handle(admins, http.MethodDelete, "/v1/blocks", s.deleteBlock)
	s.handle(admins, http.MethodPost, "/v1/blocks/import", s.importBlocks)
	s.handle(readers, http.MethodGet, "/v1/blocks/nginx", s.getDenyFile)

	s.handle(readers, http.MethodGet, "/v1/webhooks", s.getWebhooks)
	s.handle(admins, http.MethodPost, "/v1/webhooks", s.postWebhook)
	s.handle(admins, http.MethodDelete, "/v1/webhooks/{webhook}", ofWebhook(s.deleteWebhook))
	s.handle(readers, http.MethodGet, "/v1/webhooks/{webhook}/failed", ofWebhook(s.getFailedDeliveries))
	s.handle(admins, http.MethodPost, "/v1/webhooks/{webhook}/retry", ofWebhook(s.postWebhookRetry))
}
