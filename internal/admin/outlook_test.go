package admin

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
)

func waiting(edit func(*api.Status)) *api.Status {
	s := &api.Status{Backlog: 9000, OldestSeconds: 20, DrainRate: 1000, DrainedRate: 1000, ArrivalRate: 100, Partitions: 2, Consumers: make([]api.Consumer, 1)}
	edit(s)
	return s
}

func TestAdviceNamesWhatHoldsTheDrainBack(t *testing.T) {
	for want, edit := range map[string]func(*api.Status){
		"at its cap":              func(*api.Status) {},
		"below its cap":           func(s *api.Status) { s.DrainedRate = 500 },
		"wait for Postgres":       func(s *api.Status) { s.Breakers = map[string]string{"postgres": "open"} },
		"may help, up to 2":       func(s *api.Status) { s.DrainRate = 0 },
		"partition has its own c": func(s *api.Status) { s.DrainRate, s.Consumers = 0, make([]api.Consumer, 2) },
	} {
		if got := advise(waiting(edit)); !strings.Contains(got, want) {
			t.Errorf("got %q, want it to say %q", got, want)
		}
	}
	for when, edit := range map[string]func(*api.Status){
		"nothing waits":       func(s *api.Status) { s.Backlog = 0 },
		"the drain is paused": func(s *api.Status) { s.DrainPaused = true },
		"the spike is new":    func(s *api.Status) { s.OldestSeconds, s.DrainedRate = 1, 300 },
	} {
		if got := advise(waiting(edit)); got != "" {
			t.Errorf("when %s: got %q, want no advice", when, got)
		}
	}
}

func TestTimeToEmptyCountsArrivals(t *testing.T) {
	if got := emptySeconds(waiting(func(*api.Status) {})); got == nil || *got != 10 {
		t.Errorf("got %v, want 10", got)
	}
	for when, edit := range map[string]func(*api.Status){
		"the backlog grows":      func(s *api.Status) { s.ArrivalRate = 2000 },
		"the drain is paused":    func(s *api.Status) { s.DrainPaused = true },
		"the backlog is unknown": func(s *api.Status) { s.Backlog, s.Missing = 0, []string{api.QueuePart} },
	} {
		if got := emptySeconds(waiting(edit)); got != nil {
			t.Errorf("when %s: got %v, want none", when, *got)
		}
	}
}

func TestOnlyAnUnexplainedStandstillIsAStall(t *testing.T) {
	if !stalled(waiting(func(s *api.Status) { s.DrainedRate = 0 })) {
		t.Error("a standstill is no stall")
	}
	if stalled(waiting(func(*api.Status) {})) || stalled(waiting(func(s *api.Status) { s.DrainedRate, s.DrainPaused = 0, true })) {
		t.Error("a moving or a paused drain is a stall")
	}
}
