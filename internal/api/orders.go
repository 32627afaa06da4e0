package api

import (
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// Payment is the body of a call to pay.
type Payment struct {
	PaymentRef string `json:"payment_ref"`
}

// Extension is the body of a call to extend.
type Extension struct {
	PayBy time.Time `json:"pay_by"`
}

// OrderPath is the path of an order.
func OrderPath(id string) string { return "/v1/orders/" + url.PathEscape(id) }

// Orders is one page of orders.
type Orders struct {
	Orders []sale.Order `json:"orders"`
	// Next is the cursor for the next page, or nil on the last.
	Next *uuid.UUID `json:"next"`
}

// Shopper is what became of a person's orders, newest first.
type Shopper struct {
	Shopper string       `json:"shopper"`
	Orders  []sale.Order `json:"orders"`
	// Incomplete says why orders may be missing, if they may.
	Incomplete string `json:"incomplete,omitempty"`
}

// ShopperPath is the path of a shopper.
func ShopperPath(id string) string { return "/v1/shoppers/" + url.PathEscape(id) }

// FailedOrders is one page of failed orders.
type FailedOrders struct {
	Failed []sale.FailedOrder `json:"failed"`
}

// FailedAction is one step of a replay or a discard.
type FailedAction struct {
	sale.FailedFilter
	// All must be set to act on every failed order, so that a forgotten filter does not.
	All   bool `json:"all,omitempty"`
	Limit int  `json:"limit,omitempty"`
	// DryRun changes nothing. Done is then the number of all orders that match.
	DryRun bool `json:"dry_run,omitempty"`
}
