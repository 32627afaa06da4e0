package api

import (
	"net/url"
	"time"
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
