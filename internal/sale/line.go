package sale

import (
	"cmp"
	"time"
)

const (
	// A fair sale without purchase limits still needs a bound on what one turn can take.
	unlimitedTurnUnits = 10
	// A phone may sleep for a minute, and needs a moment to wake.
	longestSilence = 65 * time.Second
)

// ChallengeLife is how long a captcha can be answered.
const ChallengeLife = 5 * time.Minute

// Chance is how likely a shopper in line is to get a turn.
type Chance string

// The chances.
const (
	ChanceUnknown Chance = "unknown"
	ChanceGood    Chance = "good"
	ChanceSmall   Chance = "small"
)

// ChanceBehind judges a place with this many shoppers ahead of it. The chance is good if a unit
// is left when each of them takes one, and small if none is left when only half of them do.
func ChanceBehind(ahead, unclaimed int) Chance {
	switch {
	case ahead < unclaimed:
		return ChanceGood
	case ahead < 2*unclaimed:
		return ChanceUnknown
	}
	return ChanceSmall
}

// Waiting is a place in a fair sale's line, as its shopper sees it.
type Waiting struct {
	// Status is always "waiting".
	Status string `json:"status"`
	// Position is 0 until the opening, and never grows after it.
	Position   int `json:"position"`
	ETASeconds int `json:"eta_seconds"`
	// RetryAfter is the seconds until the shopper should ask again.
	RetryAfter int    `json:"retry_after"`
	Chance     Chance `json:"chance"`
}

// TurnUnits is the most that one turn in a fair sale can buy, and so what is set aside for it.
func (t *Terms) TurnUnits() int {
	units := 0
	for _, limit := range [...]int{t.PerShopper, t.PerDevice, t.PerIP} {
		if limit > 0 && (units == 0 || limit < units) {
			units = limit
		}
	}
	return min(cmp.Or(units, unlimitedTurnUnits), MaxQuantity)
}

// Patience is how late a shopper in line may be in asking again before turns pass them by.
func (t *Terms) Patience() time.Duration { return min(t.TokenTTL.Std(), longestSilence) }
