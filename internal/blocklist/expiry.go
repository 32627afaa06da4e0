package blocklist

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 01/02/2030.
type DateOrder string

// The orders. With neither, a date that could be read both ways is refused.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// The layouts are for a date whose parts are set apart by single spaces.
var (
	plainDates = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06"}
	// A year of two digits could be any of the three parts, so it is read only in a given order.
	orderedDates = map[DateOrder][]string{
		"":         {"2 1 2006", "1 2 2006"},
		DayFirst:   {"2 1 2006", "2 1 06"},
		MonthFirst: {"1 2 2006", "1 2 06"},
	}
	clocks  = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	offsets = []string{"Z07:00", "Z0700", "Z07"}

	timeParts = regexp.MustCompile(`^(.+?)(?:T| AT | )(\d\d?:[\d:.]+) ?([AP]M)? ?(Z|UTC|GMT)? ?([+-][\d:]+)?(?: UTC)?$`)
	dateNoise = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(\d)(?:ST|ND|RD|TH)\b|[-/.,]`)
	dateShape = regexp.MustCompile(`(?i)^([a-z]+,? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?\.\d\d?\.\d{4}|` +
		`\d\d?[a-z.]*[- ]` + monthShape + `[- ]\d{2,4}|` + monthShape + ` \d\d?[a-z]*,? \d{4})($|[T ,]+(at )?\d\d?:)`)
)

const monthShape = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]*`

func likeDate(text string) bool { return dateShape.MatchString(text) }

func never(text string) bool {
	return slices.Contains([]string{"never", "none", "permanent", "forever", "null", "n/a", "-"}, strings.ToLower(text))
}

var errNoTime = errors.New("is not a time: write it as 2030-03-01T10:00:00Z, or as never")

// parseExpiry returns nil for a block that never ends. Its errors read on from the text.
func (o *Options) parseExpiry(text string) (*time.Time, error) {
	if never(text) {
		return nil, nil
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return new(t.UTC()), nil // the spelling of large exports, which is far quicker to read
	}
	date, clock, zone := strings.ToUpper(strings.Join(strings.Fields(text), " ")), "0:00", o.Zone
	if parts := timeParts.FindStringSubmatch(date); parts != nil {
		date, clock = parts[1], parts[2]+parts[3]
		if parts[4] != "" {
			zone = time.UTC
		}
		if parts[5] != "" {
			offset := readings(offsets, parts[5])
			if len(offset) == 0 {
				return nil, errNoTime
			}
			_, seconds := offset[0].Zone()
			zone = time.FixedZone("", seconds)
		}
	}
	date = strings.Join(strings.Fields(dateNoise.ReplaceAllString(date, "$1 ")), " ")
	days, times := readings(slices.Concat(plainDates, orderedDates[o.DateOrder]), date), readings(clocks, clock)
	switch {
	case len(days) > 1 || len(days) == 0 && o.DateOrder == "" && len(readings([]string{"2 1 06", "1 2 06"}, date)) > 0:
		return nil, errors.New("can be read in more than one way: give --date-order dmy or mdy, or write it as 2030-03-01")
	case len(days) == 0 && o.DateOrder != "" && len(readings(orderedDates[""], date)) > 0:
		return nil, errors.New("is not in the order " + string(o.DateOrder))
	case len(days) == 0 || len(times) == 0:
		return nil, errNoTime
	case zone == nil:
		return nil, errors.New("names no time zone: give one with --zone, such as UTC or Europe/Berlin")
	}
	day, t := days[0], times[0]
	return new(time.Date(day.Year(), day.Month(), day.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UTC()), nil
}

// readings returns the different times that the layouts make of the text.
func readings(layouts []string, text string) (times []time.Time) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil && !slices.ContainsFunc(times, t.Equal) {
			times = append(times, t)
		}
	}
	return times
}
