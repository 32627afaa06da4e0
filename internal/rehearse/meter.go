package rehearse

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// Progress is how far a rehearsal has come.
type Progress struct {
	Elapsed                                               time.Duration
	Arrived, Left, Accepted, Confirmed, Requests, Refused int
}

// meter counts what the crowd sees, and how well the rehearsal itself keeps up.
type meter struct {
	mu    sync.Mutex
	now   Progress
	start time.Time
	// perSecond counts the requests that ended in each second.
	perSecond map[int]int
	latencies map[string]*histogram
	refusals  map[sale.Code]int
	endings   map[string]int

	lateness           histogram
	starved, exhausted int
	// peakCPU is the largest share of its cores that the rehearsal used in one second.
	peakCPU float64
}

func newMeter() *meter {
	m := &meter{perSecond: map[int]int{}, latencies: map[string]*histogram{}, refusals: map[sale.Code]int{}, endings: map[string]int{}}
	for _, step := range steps {
		m.latencies[step] = &histogram{}
	}
	return m
}

// journey is the time from a buyer's arrival to their seeing the order confirmed.
const journey = "journey"

var steps = []string{"captcha", "tokens", "orders", "tickets", "pay", journey}

func (m *meter) with(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *meter) arrive(late time.Duration) { m.with(func() { m.now.Arrived++; m.lateness.add(late) }) }
func (m *meter) leave(ending string)       { m.with(func() { m.now.Left++; m.endings[ending]++ }) }
func (m *meter) starve()                   { m.with(func() { m.starved++ }) }

// accept returns how many orders were accepted so far.
func (m *meter) accept() (n int) {
	m.with(func() { m.now.Accepted++; n = m.now.Accepted })
	return n
}

func (m *meter) confirm(took time.Duration) {
	m.with(func() { m.now.Confirmed++; m.latencies[journey].add(took) })
}

func (m *meter) request(step string, took time.Duration, refusal sale.Code) {
	m.with(func() {
		m.now.Requests++
		m.perSecond[int(time.Since(m.start).Seconds())]++
		m.latencies[step].add(took)
		if refusal != "" {
			m.now.Refused++
			m.refusals[refusal]++
		}
	})
}

func (m *meter) fail(err error) {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.EADDRNOTAVAIL) {
		m.with(func() { m.exhausted++ })
	}
}

// watch starts the clock, and reports each second until stop.
func (m *meter) watch(progress func(Progress)) (start time.Time, stop func()) {
	m.start = time.Now()
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for last, used := m.start, cpuTime(); ; last, used = time.Now(), cpuTime() {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			m.peakCPU = max(m.peakCPU, (cpuTime()-used).Seconds()/max(1, time.Since(last).Seconds())/float64(runtime.GOMAXPROCS(0)))
			var now Progress
			m.with(func() { now = m.now })
			now.Elapsed = time.Since(m.start)
			progress(now)
		}
	})
	return m.start, func() {
		close(done)
		watcher.Wait()
		m.now.Elapsed = time.Since(m.start)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// bottlenecks are the signs that the rehearsal held the crowd back, so that Sluice may be faster than it seemed.
func (m *meter) bottlenecks() []string {
	signs := []string{}
	if late := m.lateness.quantile(0.99); late > 250 {
		signs = append(signs, fmt.Sprintf("1%% of the crowd arrived %.0f ms late or more", late))
	}
	if m.peakCPU > 0.8 {
		signs = append(signs, fmt.Sprintf("it used %.0f%% of its cores in its busiest second", 100*m.peakCPU))
	}
	if m.starved*100 > m.now.Requests {
		signs = append(signs, fmt.Sprintf("%d requests waited for a connection: raise --connections", m.starved))
	}
	if m.exhausted > 0 {
		signs = append(signs, fmt.Sprintf("%d requests found no free file or port on this machine", m.exhausted))
	}
	return signs
}
