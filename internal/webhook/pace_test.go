package webhook

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/ledger"
)

// These tests run on synctest's clock, so their times are exact.

func testPace(rate int, progress ledger.Progress, leading func() bool) *pace {
	e := &ledger.Endpoint{Progress: progress}
	e.Rate = rate
	return newPace(e, leading, slog.New(slog.DiscardHandler))
}

func always() bool { return true }

// send returns how long the request had to wait.
func send(t *testing.T, p *pace, a answer, again bool) time.Duration {
	t.Helper()
	start := time.Now()
	turn, err := p.wait(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	p.report(turn, a, again)
	return time.Since(start)
}

func TestTheRateHoldsAcrossLeaders(t *testing.T) {
	for _, rate := range []int{1, 50, 1000} {
		synctest.Test(t, func(t *testing.T) {
			var sent []time.Time
			for range 5 {
				p := testPace(rate, ledger.Progress{}, always)
				for range rate {
					send(t, p, answer{}, false)
					sent = append(sent, time.Now())
				}
			}
			for i := rate; i < len(sent); i++ {
				if span := sent[i].Sub(sent[i-rate]); (span - time.Second).Abs() > time.Millisecond {
					t.Fatalf("%d requests took %s", rate, span)
				}
			}
		})
	}
}

func TestALeaderStopsWhenItsLeaseRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lease
		l.extend(time.Now().Add(1050 * time.Millisecond))
		p := testPace(10, ledger.Progress{}, l.held)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		sent := 0
		for ; ; sent++ {
			if _, err := p.wait(ctx); err != nil {
				break
			}
		}
		if sent != 10 {
			t.Errorf("sent %d, want 10", sent)
		}
	})
}

func TestTheBreakerOpensProbesAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testPace(0, ledger.Progress{}, always)
		var waits []time.Duration
		for i := range 13 {
			waits = append(waits, send(t, p, answer{down: i < 10}, false))
		}
		if got, want := fmt.Sprint(waits), "[0s 0s 0s 0s 0s 1s 2s 4s 8s 15s 15s 0s 0s]"; got != want {
			t.Errorf("waited %s, want %s", got, want)
		}
	})
}

func TestRefusedEventsDoNotOpenTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testPace(0, ledger.Progress{}, always)
		for range 20 {
			send(t, p, answer{problem: "answered 422"}, false)
		}
		for range 20 {
			send(t, p, answer{problem: "answered 500", down: true}, true)
		}
		if open, quiet := p.state(); open || quiet > 0 {
			t.Errorf("open %v, quiet for %s", open, quiet)
		}
	})
}

func TestANewLeaderKeepsThePauseAndSendsOneProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		p := testPace(0, ledger.Progress{BreakerOpen: true, Quiet: time.Minute}, always)
		if turn, _ := p.wait(t.Context()); !turn.probe || time.Since(start) != time.Minute {
			t.Errorf("got %+v after %s", turn, time.Since(start))
		}
		if _, ok := p.take(); ok {
			t.Error("a second request went while the probe was out")
		}
	})
}
