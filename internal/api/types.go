// Package api is the admin API as both its sides see it: the JSON types, and a client.
package api

import (
	"time"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
)

// OperatorHeader names the person behind a token, for the log of changes.
const OperatorHeader = "Sluice-Operator"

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

// Status is the state of the whole fleet.
type Status struct {
	Now time.Time `json:"now"`
	// Backlog is the intents that the consumers have yet to finish.
	Backlog       int64   `json:"backlog"`
	OldestSeconds float64 `json:"oldest_seconds"`
	// EmptySeconds is how long the backlog lasts at the present rates, or nil if it is not shrinking.
	EmptySeconds *float64 `json:"empty_seconds"`
	// ArrivalRate and DrainedRate are measured, in orders a second; DrainRate is the cap.
	ArrivalRate float64 `json:"arrival_rate"`
	DrainedRate float64 `json:"drained_rate"`
	DrainRate   int     `json:"drain_rate"`
	DrainPaused bool    `json:"drain_paused"`
	MaxBacklog  int     `json:"max_backlog"`

	Mode sale.Mode `json:"mode"`
	// ForcedSoldOut is true while the operator tells shoppers "sold out" whatever the stock.
	ForcedSoldOut bool `json:"forced_sold_out"`

	Partitions int        `json:"partitions"`
	Consumers  []Consumer `json:"consumers"`
	// EventsBacklog is the events that the notifiers have yet to apply.
	EventsBacklog int64 `json:"events_backlog"`
	Failed        int   `json:"failed"`

	Webhooks []sale.WebhookStatus `json:"webhooks"`

	// Breakers is "open" for each store that some process cannot reach, and else "closed".
	Breakers  map[string]string `json:"breakers"`
	Repair    Repair            `json:"repair"`
	Processes []sale.Report     `json:"processes"`
	Alarms    []ledger.Alarm    `json:"alarms"`
	// Problems say in words what needs an operator, and which of the figures could not be read.
	Problems []string `json:"problems"`
	// Missing names the parts whose figures are not to be believed, such as QueuePart.
	Missing []string `json:"missing"`
	// Advice says what holds the drain back, and whether more consumers would help.
	Advice string `json:"advice"`
}

// Consumer is one member of the consumers' group.
type Consumer struct {
	Name       string `json:"name"`
	Partitions []int  `json:"partitions"`
	Lag        int64  `json:"lag"`
}

// Repair says who runs the repair loops, and which sales wait for them.
type Repair struct {
	Leader     string   `json:"leader"`
	Rebuilding []string `json:"rebuilding"`
}

// Sample is the queue at one moment. Arrived and Drained only grow; their differences give the rates.
type Sample struct {
	At      time.Time `json:"at"`
	Arrived int64     `json:"arrived"`
	Drained int64     `json:"drained"`
}

// History is one sample a second, oldest first.
type History struct {
	Samples []Sample `json:"samples"`
}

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

// Changes is one page of the log of changes, newest first.
type Changes struct {
	Changes []ledger.Change `json:"changes"`
}

// TestLoginsRequest asks for logins that are good only for test sales.
type TestLoginsRequest struct {
	Count int `json:"count"`
	// Devices, if not 0, is how many devices the logins share.
	Devices int `json:"devices,omitempty"`
}

// TestLogins are a rehearsal's shoppers.
type TestLogins struct {
	Logins []TestLogin `json:"logins"`
}

// TestLogin is one of them.
type TestLogin struct {
	Shopper string `json:"shopper"`
	JWT     string `json:"jwt"`
}
