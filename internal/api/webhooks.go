package api

import (
	"net/url"

	"github.com/sluice/sluice/internal/sale"
)

// NewWebhook is the only answer that holds an endpoint's secret.
type NewWebhook struct {
	sale.Webhook
	Secret string `json:"secret"`
}

// Webhooks lists the endpoints, oldest first.
type Webhooks struct {
	Webhooks []sale.Webhook `json:"webhooks"`
}

// FailedDeliveries is one page of an endpoint's deliveries that gave up.
type FailedDeliveries struct {
	Deliveries []sale.FailedDelivery `json:"deliveries"`
}

// WebhookRetry asks for one step of sending again what gave up: all of it, or only the deliveries with these IDs.
type WebhookRetry struct {
	IDs []string `json:"ids,omitempty"`
	// After is the last step's next.
	After string `json:"after,omitempty"`
}

// WebhookPath is the path of an endpoint.
func WebhookPath(id string) string { return "/v1/webhooks/" + url.PathEscape(id) }
