package shed

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func TestTheCapKeepsItsLastPlacesForOrders(t *testing.T) {
	s := New(prometheus.NewPedanticRegistry())
	s.SetMax(100)
	for p, want := range []int{Low: 50, Captcha: 70, Token: 80, Poll: 90, Order: 100} {
		for range 200 {
			s.Enter(Priority(p))
		}
		if s.InFlight() != want {
			t.Errorf("%s: %d in flight, want %d", Priority(p), s.InFlight(), want)
		}
	}
	if s.Leave(); s.Enter(Poll) || !s.Enter(Order) {
		t.Error("want the freed place to go to an order")
	}
}

func TestACapOfOneServesEveryPriority(t *testing.T) {
	s := New(nil)
	if s.SetMax(1); !s.Enter(Low) || s.Enter(Order) {
		t.Error("want exactly one place")
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*tick)
	defer cancel()
	s := New(nil)
	if err := s.Run(ctx); err != nil || s.Shedding() {
		t.Errorf("got %v, and shedding is %t", err, s.Shedding())
	}
}

// server simulates one processor that takes its requests in order of arrival, under synctest's clock.
type server struct {
	control
	queue []Priority
	// closedLoop makes each client ask again as soon as it has an answer.
	closedLoop bool
	probe      sample
	sent       time.Time
	// toProbe is the number of requests that are still ahead of the probe.
	toProbe int
	spare   time.Duration
}

var costs = [...]time.Duration{Low: 500e3, Captcha: 1000e3, Token: 100e3, Poll: 50e3, Order: 100e3}

const refusalCost = 10 * time.Microsecond

// mix is a number for each priority.
type mix [len(priorities)]int

func simulate(t *testing.T, test func(*testing.T, *server)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &server{control: control{shedder: New(nil), last: time.Now()}, sent: time.Now()})
	})
}

func (s *server) arrive(requests mix) {
	for p, n := range requests {
		for range n {
			s.queue = append(s.queue, Priority(p))
		}
	}
}

// run returns the requests that were served and refused in a second, on average.
func (s *server) run(seconds int, eachMillisecond mix) (served, refused mix) {
	for i := 1; i <= seconds*1000; i++ {
		time.Sleep(time.Millisecond)
		s.arrive(eachMillisecond)
		for s.spare = min(s.spare, 0) + time.Millisecond; s.spare > 0 && len(s.queue) > 0; s.toProbe-- {
			p := s.queue[0]
			if s.queue = s.queue[1:]; s.closedLoop {
				s.queue = append(s.queue, p)
			}
			if s.shedder.Enter(p) {
				s.shedder.Leave()
				s.spare, served[p] = s.spare-costs[p], served[p]+1
			} else {
				s.spare, refused[p] = s.spare-refusalCost, refused[p]+1
			}
			if s.toProbe > 0 {
				s.probe.ahead, s.probe.wait = s.probe.ahead+1, time.Since(s.sent)
			}
		}
		if i%int(tick.Milliseconds()) == 0 {
			s.probe.back, s.probe.queued = s.toProbe <= 0, len(s.queue)
			if s.step(time.Now(), s.probe); s.probe.back {
				s.probe, s.sent, s.toProbe = sample{}, time.Now(), len(s.queue)
			}
		}
	}
	for p := range served {
		served[p], refused[p] = served[p]/seconds, refused[p]/seconds
	}
	return served, refused
}

func TestAFloodIsShedByPriorityAndThenForgotten(t *testing.T) {
	simulate(t, func(t *testing.T, s *server) {
		flood := mix{Low: 1, Captcha: 10, Token: 1, Poll: 1, Order: 2}
		s.run(8, flood)
		served, refused := s.run(5, flood)
		t.Log(served, refused, len(s.queue))
		// Tokens, polls and orders take 35% of the processor and refusals 10%, which leaves room for 550 captchas.
		if refused[Token]+refused[Poll]+refused[Order] > 0 || served[Order] < 1900 || served[Captcha] < 500 || served[Low] > 50 || len(s.queue) > 2*crowd {
			t.Errorf("served %v and refused %v a second, with %d waiting", served, refused, len(s.queue))
		}
		s.run(8, mix{Low: 1, Order: 2})
		if _, refused := s.run(1, mix{Low: 1, Order: 2}); refused != (mix{}) || s.shedder.Shedding() {
			t.Errorf("after the flood, refused %v a second", refused)
		}
	})
}

func TestASmallCrowdIsNeverShed(t *testing.T) {
	simulate(t, func(t *testing.T, s *server) {
		s.closedLoop = true
		s.arrive(mix{Low: 100, Captcha: 800, Order: 100})
		if _, refused := s.run(10, mix{}); refused != (mix{}) {
			t.Errorf("refused %v a second", refused)
		}
	})
}

func TestASmallCrowdThatKeepsPassingTheProbeIsNotShed(t *testing.T) {
	c := control{shedder: New(nil), last: time.Now()}
	for wait := tick; wait < 10*time.Second; wait += tick {
		if c.step(c.last.Add(tick), sample{wait: wait, ahead: wait.Milliseconds(), queued: 640}); c.shedder.Shedding() {
			t.Fatalf("shedding after %s", wait)
		}
	}
}

func TestAnOpeningBurstIsNotShed(t *testing.T) {
	simulate(t, func(t *testing.T, s *server) {
		s.arrive(mix{Token: 7000})
		if _, refused := s.run(3, mix{Poll: 2}); refused != (mix{}) {
			t.Errorf("refused %v a second", refused)
		}
	})
}

func TestACrowdThatRetriesAtOnceCannotStopTheSale(t *testing.T) {
	simulate(t, func(t *testing.T, s *server) {
		s.closedLoop = true
		for range 5000 {
			s.arrive(mix{Token: 1, Order: 1})
		}
		peak, _ := s.run(1, mix{})
		s.run(5, mix{})
		if served, refused := s.run(5, mix{}); refused[Order] > 0 || served[Order] < peak[Order] || served[Token] < peak[Token]*4/10 {
			t.Errorf("served %v a second after a peak of %v, and refused %v", served, peak, refused)
		}
	})
}

func BenchmarkEnterAndLeave(b *testing.B) {
	s := New(nil)
	for b.Loop() {
		if s.Enter(Order) {
			s.Leave()
		}
	}
}
