package api

import (
	"net/url"

	"github.com/sluice/sluice/internal/sale"
)

// Sale is a sale's terms with how it stands. Sent back in a PUT, all but the terms is ignored.
type Sale struct {
	sale.Sale
	State sale.State `json:"state"`
	// Remaining and Sold are units; Queued and Failed are orders.
	Remaining int `json:"remaining"`
	Sold      int `json:"sold"`
	Queued    int `json:"queued"`
	Failed    int `json:"failed"`
	// Waiting is the length of a fair sale's line.
	Waiting int `json:"waiting"`
	// VariantsLeft is left out of lists.
	VariantsLeft sale.Units `json:"variants_left,omitempty"`
}

// Sales lists sales, by default all of them with the latest start first.
type Sales struct {
	Sales []Sale `json:"sales"`
	// Total counts the sales that match, whatever the limit.
	Total int `json:"total"`
}

// Funnel is how far a sale's shoppers got, across the fleet.
type Funnel struct {
	Captchas int64 `json:"captchas"`
	Tokens   int64 `json:"tokens"`
	// Orders counts orders by status, as they stood AgeSeconds ago. A larger sale is counted less often.
	Orders     map[sale.Status]int `json:"orders"`
	AgeSeconds float64             `json:"age_seconds"`
	Refusals   map[sale.Code]int64 `json:"refusals"`
}

// SalePath is the path of a sale.
func SalePath(id string) string { return "/v1/sales/" + url.PathEscape(id) }
