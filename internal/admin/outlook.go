package admin

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/api"
)

const (
	// A drain this close to its cap is at its cap.
	atCap = 0.9
	// The rates are a few seconds behind, so a younger backlog says nothing about them.
	settledSeconds = 5
)

// emptySeconds is how long the backlog lasts at the present rates, or nil if it is not shrinking.
func emptySeconds(s *api.Status) *float64 {
	switch net := s.DrainedRate - s.ArrivalRate; {
	case slices.Contains(s.Missing, api.QueuePart):
		return nil
	case s.Backlog == 0:
		return new(0.0)
	case net > 0 && !s.DrainPaused:
		return new(float64(s.Backlog) / net)
	default:
		return nil
	}
}

// advise says what holds the drain back, and so whether more consumers would help.
func advise(s *api.Status) string {
	switch {
	case s.Backlog == 0 || s.DrainPaused || len(s.Consumers) == 0:
		return ""
	case s.Breakers["postgres"] == "open":
		return "Orders wait for Postgres, so more consumers would not help."
	case s.DrainRate > 0 && s.DrainedRate >= atCap*float64(s.DrainRate):
		return "The drain is at its cap, so more consumers would not help. Raise the rate if Postgres can take more."
	case s.OldestSeconds < settledSeconds:
		return ""
	case s.DrainRate > 0:
		return "The drain is below its cap though orders wait. Under a cap consumers take turns, so more would not help: " +
			"look at Postgres, and at any consumer whose lag stands out."
	case len(s.Consumers) >= s.Partitions:
		return "Each partition has its own consumer, so more consumers would not help. `sluice migrate --partitions` adds partitions."
	default:
		return fmt.Sprintf("More consumers may help, up to %d, unless Postgres is the limit.", s.Partitions)
	}
}

// stalled reports whether orders have waited long and none is moving, with nothing else to explain it.
func stalled(s *api.Status) bool {
	return s.OldestSeconds >= 3*settledSeconds && s.DrainedRate == 0 && !s.DrainPaused && len(s.Consumers) > 0
}
