package api

// Caller says whose token a request carried.
type Caller struct {
	// Role is "admin" or "viewer".
	Role string `json:"role"`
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
