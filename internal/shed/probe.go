package shed

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

const tick = 50 * time.Millisecond

// sample is one probe's way through the queue.
type sample struct {
	wait time.Duration
	// ahead counts the requests that got their turn while the probe waited. The scheduler
	// is not fair, so a few busy connections can pass the probe many times: only queued tells a crowd.
	ahead  int64
	queued int
	// back is false while the probe still waits. Wait and ahead are then what it has seen so far.
	back bool
}

func (s sample) late() bool { return s.wait > target && s.ahead > handful }

// queued estimates how many requests wait to start. Those that the network poller has
// yet to hand over are not runnable, so a share of all goroutines stands in for them.
func queued() int {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	return max(int(runnable[0].Value.Uint64()), runtime.NumGoroutine()/8)
}

// Run watches the load and adapts to it until ctx ends.
//
// Its probe is a byte sent through a pipe, which waits for the network poller and then for a processor just as a request does.
// The runtime's scheduler latency shows only the second wait, and a busy process leaves most of its queue in the first.
func (s *Shedder) Run(ctx context.Context) error {
	out, in, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("making the load probe: %w", err)
	}
	defer in.Close()
	type arrival struct {
		at      time.Time
		arrived int64
	}
	arrivals := make(chan arrival, 1)
	go func() {
		defer out.Close()
		for b := make([]byte, 1); ; {
			if _, err := out.Read(b); err != nil {
				return
			}
			arrivals <- arrival{time.Now(), s.arrived()}
		}
	}()

	c := control{shedder: s, last: time.Now()}
	defer c.release()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		sent, before := time.Now(), s.arrived()
		if _, err := in.Write([]byte{0}); err != nil {
			return fmt.Errorf("sending the load probe: %w", err)
		}
		for back := false; !back; {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
			}
			now := time.Now()
			seen := arrival{now, s.arrived()}
			if back = len(arrivals) > 0; back {
				seen = <-arrivals
			}
			c.step(now, sample{wait: seen.at.Sub(sent), ahead: seen.arrived - before, queued: queued(), back: back})
		}
	}
}
