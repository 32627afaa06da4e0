package service

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/queue"
)

// Alarm records that Kafka dropped messages before they were read.
func (p *Process) Alarm(ctx context.Context, gap queue.Gap) error {
	return p.Raise(ctx, fmt.Sprintf("Kafka no longer has offsets %d to %d of %s partition %d. Repair sends again what Redis and Postgres know; run `sluice audit`.",
		gap.From, gap.To-1, gap.Topic, gap.Partition))
}

// Raise puts an alarm in the log, in the metrics and in the fleet's status.
func (p *Process) Raise(ctx context.Context, message string) error {
	p.Log.Error(message)
	p.alarms.Inc()
	return p.Ledger.Raise(ctx, message)
}
