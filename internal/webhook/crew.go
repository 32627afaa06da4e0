package webhook

import "sync"

// crew runs jobs on goroutines that it keeps, since growing a new one's stack is a good part of a request's cost.
// The pace bounds how many there are.
type crew struct {
	idle    chan func()
	members sync.WaitGroup
}

func newCrew() *crew { return &crew{idle: make(chan func())} }

func (c *crew) do(job func()) {
	select {
	case c.idle <- job:
	default:
		c.members.Go(func() {
			for more := true; more; job, more = <-c.idle {
				job()
			}
		})
	}
}

// dismiss waits for the jobs under way. None may follow.
func (c *crew) dismiss() {
	close(c.idle)
	c.members.Wait()
}
