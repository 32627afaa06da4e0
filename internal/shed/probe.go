package shed

import (
	"context"
	"fmt"
	"os"
	"time"
)

const tick = 50 * time.Millisecond

// sample is one probe's way through the queue.
type sample struct {
	sent time.Time
	wait time.Duration
	// ahead counts the requests that got their turn while the probe waited, which is the length of the queue.
	ahead int64
	// back is false while the probe still waits. Wait and ahead are then what it has seen so far.
	back bool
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
			c.step(now, sample{sent: sent, wait: seen.at.Sub(sent), ahead: seen.arrived - before, back: back})
		}
	}
}
