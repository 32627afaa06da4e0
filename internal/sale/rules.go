package sale

import (
	"cmp"
	"time"
)

// Rules are the controls that operators change while Sluice runs. They hold for all sales.
type Rules struct {
	DrainRate    int      `json:"drain_rate"`
	DrainPaused  bool     `json:"drain_paused"`
	MaxBacklog   int      `json:"max_backlog"`
	MaxLine      int      `json:"max_line"`
	ExpiryPaused bool     `json:"expiry_paused"`
	ArchiveAfter Duration `json:"archive_after"`

	Mode             Mode   `json:"mode"`
	Message          string `json:"message"`
	StreamsEnabled   bool   `json:"streams_enabled"`
	EstimatesEnabled bool   `json:"estimates_enabled"`
	AudioEnabled     bool   `json:"audio_enabled"`

	LimitsEnabled bool    `json:"limits_enabled"`
	Limits        []Limit `json:"limits"`
	// LowPriority lists the calling applications that are shed first.
	LowPriority []string `json:"low_priority"`

	// These caps hold for each process.
	MaxInFlight    int `json:"max_in_flight"`
	MaxConnections int `json:"max_connections"`
	MaxQueue       int `json:"max_queue"`
	DatabasePool   int `json:"database_pool"`
}

// Mode is the operator's hand on the door.
type Mode string

// The modes. Read-only stops new orders; the last three are fixed answers for shoppers who have no token yet.
const (
	ModeNormal   Mode = "normal"
	ModeReadOnly Mode = "read_only"
	ModeWait     Mode = "wait"
	ModeSoldOut  Mode = "sold_out"
	ModeBusy     Mode = "busy"
)

const (
	maxLimits      = 64
	maxLowPriority = 256
)

// DefaultRules hold until an operator changes them.
func DefaultRules() Rules {
	second := Duration(time.Second)
	return Rules{
		DrainRate:    1_000,
		MaxBacklog:   1_000_000,
		MaxLine:      2_000_000,
		ArchiveAfter: Duration(7 * 24 * time.Hour),

		Mode:             ModeNormal,
		StreamsEnabled:   true,
		EstimatesEnabled: true,
		AudioEnabled:     true,

		LimitsEnabled: true,
		Limits: []Limit{
			{Name: "shopper", Route: RouteAll, Key: KeyShopper, Algorithm: TokenBucket, Scope: ScopeProcess, Rate: 20, Per: second, Burst: 100},
			{Name: "captcha", Route: RouteCaptcha, Key: KeyShopper, Algorithm: TokenBucket, Scope: ScopeProcess, Rate: 1, Per: second, Burst: 10},
		},
		LowPriority: []string{},

		MaxInFlight:    20_000,
		MaxConnections: 100_000,
		MaxQueue:       20_000,
		DatabasePool:   8,
	}
}

// Check returns a refusal that names the first bad rule.
func (r *Rules) Check() error {
	return cmp.Or(
		Between("drain_rate", r.DrainRate, 0, 10_000_000),
		Between("max_backlog", r.MaxBacklog, 1, 1_000_000_000),
		Between("max_line", r.MaxLine, 1, 100_000_000),
		Between("archive_after", r.ArchiveAfter, Duration(time.Second), Duration(365*24*time.Hour)),
		OneOf("mode", r.Mode, ModeNormal, ModeReadOnly, ModeWait, ModeSoldOut, ModeBusy),
		CheckText("message", r.Message, maxTitleBytes),
		r.checkLimits(),
		r.checkLowPriority(),
		Between("max_in_flight", r.MaxInFlight, 1, 1_000_000),
		Between("max_connections", r.MaxConnections, 1, 10_000_000),
		Between("max_queue", r.MaxQueue, 1, 1_000_000),
		Between("database_pool", r.DatabasePool, 4, 1_000),
	)
}

func (r *Rules) checkLimits() error {
	if len(r.Limits) > maxLimits {
		return Invalid("limits", "must be at most %d", maxLimits)
	}
	seen := map[string]bool{}
	for i, limit := range r.Limits {
		if err := cmp.Or(limit.Check(), need(!seen[limit.Name], "name", "is taken by an earlier limit")); err != nil {
			return Refusef(InvalidRequest, "limits[%d].%v", i, err)
		}
		seen[limit.Name] = true
	}
	return nil
}

func (r *Rules) checkLowPriority() error {
	if len(r.LowPriority) > maxLowPriority {
		return Invalid("low_priority", "must name at most %d applications", maxLowPriority)
	}
	for _, app := range r.LowPriority {
		if err := CheckText("low_priority", app, MaxNameBytes); err != nil {
			return err
		}
	}
	return nil
}
