// Package chaos judges a run under faults: it compares what shoppers and the shop were told with what Postgres holds.
// It imports nothing from Sluice, so a mistake there cannot excuse itself here. The run is behind the build tag chaos.
package chaos

import "time"

// History is all that the checker knows of a run. It is taken once the faults have ended and the sales have settled.
type History struct {
	Sales  []Sale
	Tokens []*Token
	// Rows are Postgres's orders, and its intents that did not become orders.
	Rows []Row
	// Losses are the times at which Redis was emptied, restarted or replaced.
	Losses    []Span
	DrainRate int
}

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// Sale is a sale as the operator made it, and as shoppers last saw it.
type Sale struct {
	ID         string
	Stock      map[string]int // by variant
	PerShopper int
	MadeAt     time.Time
	// Remaining is the units that the sale still offered in the end.
	Remaining int
}

// Token is all that happened with one token, in order.
type Token struct {
	Sale, Shopper, Ticket string
	Sends                 []Send
	// Seen is each status that the ticket showed, or NotFound.
	Seen  []string
	Calls []Call
}

// NotFound stands among a ticket's statuses for a 404.
const NotFound = "not_found"

// Wish is what an order asks for.
type Wish struct {
	Variant  string
	Quantity int
}

// Send is one request for an order, with its answer.
type Send struct {
	Wish
	Answer Answer
	// Code comes with a refusal, and OrderID with an acceptance.
	Code, OrderID string
}

// Answer is what became of a request, as its sender sees it.
type Answer int

// The answers.
const (
	Accepted Answer = iota + 1
	Refused
	// Unknown is outcome_unknown, or a broken connection.
	Unknown
	// TimedOut is a request that its sender gave up on. It may still be on its way.
	TimedOut
)

// Call is the shop's "pay", "extend" or "cancel", repeated until it was answered.
type Call struct {
	Action string
	// Code is the refusal, if there was one.
	Code string
	// PaymentRef goes with pay, and PayBy with extend.
	PaymentRef string
	PayBy      time.Time
}

// Row is an outcome in Postgres.
type Row struct {
	ID, Ticket, Sale, Shopper string
	Wish
	Status, Reason, PaymentRef string
	// WrittenAt is when the drain decided it, and ChangedAt when it got its present status.
	WrittenAt, ChangedAt time.Time
	PayBy                *time.Time
}

func (r *Row) sold() bool     { return r.Status == "confirmed" || r.Status == "paid" }
func (r *Row) released() bool { return r.Status == "cancelled" || r.Status == "expired" }
func (r *Row) order() bool    { return r.sold() || r.released() }
