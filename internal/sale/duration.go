package sale

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a time.Duration that JSON spells as "90s" or "2m".
type Duration time.Duration

// Std converts d for the time package.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string {
	text := d.Std().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%.40q is not a duration such as 500ms, 90s, 15m or 2h", text)
	}
	*d = Duration(parsed)
	return nil
}
