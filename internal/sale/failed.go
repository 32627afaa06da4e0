package sale

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// MaxPage is the most rows that one admin request lists or changes.
const MaxPage = 2_000

// FailedOrder is an intent that could not be written. It keeps its claim until it is replayed or discarded.
type FailedOrder struct {
	OrderID  uuid.UUID `json:"order_id" db:"id"`
	Sale     string    `json:"sale" db:"sale_id"`
	Shopper  string    `json:"shopper_id" db:"shopper_id"`
	Variant  string    `json:"variant"`
	Quantity int       `json:"quantity"`
	Error    string    `json:"error"`
	Attempts int       `json:"attempts"`
	FailedAt time.Time `json:"failed_at" db:"changed_at"`
	Raw      []byte    `json:"raw"`
}

// FailedFilter selects failed orders. A field that is left out matches all.
type FailedFilter struct {
	Sale string      `json:"sale,omitempty"`
	IDs  []uuid.UUID `json:"ids,omitempty"`
	// Error matches any part of the error, in either case, or with Exact only the whole of it.
	Error string     `json:"error,omitempty"`
	Exact bool       `json:"exact,omitempty"`
	Since *time.Time `json:"since,omitempty"`
	Until *time.Time `json:"until,omitempty"`
	// After is the cursor: only later ids match. It makes a pass end, even if orders fail again behind it.
	After uuid.UUID `json:"after,omitzero"`
}

// Empty reports whether the filter names no order in particular.
func (f *FailedFilter) Empty() bool {
	return f.Sale == "" && len(f.IDs) == 0 && f.Error == "" && f.Since == nil && f.Until == nil
}

// Check returns a refusal that names the first bad field.
func (f *FailedFilter) Check() error {
	return cmp.Or(
		CheckText("sale", f.Sale, MaxNameBytes),
		// An error may run over several lines.
		need(len(f.Error) <= maxURLBytes && utf8.ValidString(f.Error) && !strings.ContainsRune(f.Error, 0), "error", "must be at most 2000 bytes of UTF-8, without NUL"),
		need(len(f.IDs) <= MaxPage, "ids", "must be at most 2000"),
	)
}

// FailedSummary counts failed orders.
type FailedSummary struct {
	Total  int           `json:"total"`
	Groups []FailedGroup `json:"groups"`
	// Until, put in the filter, leaves out the orders that fail after this count.
	Until *time.Time `json:"until,omitempty"`
}

// FailedGroup is the failed orders of one sale with one error.
type FailedGroup struct {
	Sale  string    `json:"sale" db:"sale_id"`
	Error string    `json:"error"`
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// FailedStep is one step of a replay or a discard.
type FailedStep struct {
	Done int `json:"done"`
	// Unreadable counts messages that stay failed, because this version cannot read them either.
	Unreadable int `json:"unreadable"`
	// Next is the cursor for the next step, or nil at the end.
	Next *uuid.UUID `json:"next"`
}
