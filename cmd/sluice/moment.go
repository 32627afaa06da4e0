package main

import (
	"fmt"
	"strings"
	"time"
)

// moment is a flag's time. It needs a zone, since the operator's and the servers' may differ.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	given := strings.Replace(strings.TrimSpace(string(text)), " ", "T", 1)
	if offset, err := time.ParseDuration(given); given == "now" || err == nil && strings.ContainsAny(given[:1], "+-") {
		m.Time = time.Now().Add(offset).Truncate(time.Millisecond)
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if m.Time, err = time.Parse(layout, strings.ToUpper(given)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q must be a time with a zone (2027-03-01T10:00Z, 2027-03-01T11:00+01:00), now, +10m or -2h", text)
}

func (m *moment) orNil() *time.Time {
	if m == nil {
		return nil
	}
	return &m.Time
}
