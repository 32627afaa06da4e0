package api

import (
	"time"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
)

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

// The parts of a status that may be missing.
const (
	// QueuePart is what Kafka knows: the backlog, the rates and the consumers.
	QueuePart = "queue"
	// FleetPart is what Postgres knows: the processes, the failed orders and the alarms.
	FleetPart = "fleet"
	// WebhooksPart needs both.
	WebhooksPart = "webhooks"
)
