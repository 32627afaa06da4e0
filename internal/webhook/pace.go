package webhook

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/retry"
)

const (
	// An endpoint may have a second's worth of requests under way, within these bounds.
	minInFlight, maxInFlight = 64, 512

	failuresToOpen        = 5
	firstProbe, lastProbe = time.Second, 15 * time.Second
	recheckEvery          = 20 * time.Millisecond
)

// pace says when an endpoint may get its next request: within its rate, after
// any Retry-After, and one probe at a time while its breaker is open.
type pace struct {
	leading func() bool
	log     *slog.Logger
	limiter *rate.Limiter
	slots   *semaphore.Weighted
	// line is first come, first served, so neither new events nor retries can starve the other.
	line *semaphore.Weighted

	mu         sync.Mutex
	failures   int
	probeAfter time.Duration // 0 while the breaker is closed
	probing    bool
	quietUntil time.Time
}

// turn is leave to send one request. Its answer must be reported.
type turn struct{ probe bool }

func newPace(e *ledger.Endpoint, leading func() bool, log *slog.Logger) *pace {
	p := &pace{
		leading: leading, log: log, limiter: rate.NewLimiter(rate.Inf, 0), quietUntil: time.Now().Add(e.Quiet),
		slots: semaphore.NewWeighted(int64(min(max(e.Rate, minInFlight), maxInFlight))), line: semaphore.NewWeighted(1),
	}
	if e.Rate > 0 {
		// The burst only makes up for late timers. It starts spent, since the last leader may just have used it.
		p.limiter = rate.NewLimiter(rate.Limit(e.Rate), 1+e.Rate/50)
		p.limiter.AllowN(time.Now(), p.limiter.Burst())
	}
	if e.BreakerOpen {
		p.probeAfter = firstProbe
	}
	return p
}

func (p *pace) wait(ctx context.Context) (turn, error) {
	if err := p.line.Acquire(ctx, 1); err != nil {
		return turn{}, err
	}
	defer p.line.Release(1)
	if err := p.slots.Acquire(ctx, 1); err != nil {
		return turn{}, err
	}
	// The rate comes first: whatever happened during its wait must still be able to stop the request.
	for {
		if err := p.limiter.Wait(ctx); err != nil {
			p.slots.Release(1)
			return turn{}, err
		}
		if t, ok := p.take(); ok {
			return t, nil
		}
		_ = retry.Sleep(ctx, recheckEvery)
	}
}

func (p *pace) take() (turn, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.probing || time.Now().Before(p.quietUntil) || !p.leading() {
		return turn{}, false
	}
	p.probing = p.probeAfter > 0
	return turn{probe: p.probing}, true
}

// report ends a turn. An event that fails again says little about the endpoint, so it never opens the breaker.
func (p *pace) report(t turn, a answer, again bool) {
	defer p.slots.Release(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hush(a.retryAfter)
	switch {
	case t.probe && a.down:
		p.probing, p.probeAfter = false, min(2*p.probeAfter, lastProbe)
		p.hush(p.probeAfter)
	case t.probe:
		p.probing, p.probeAfter, p.failures = false, 0, 0
		p.log.Info("webhook's breaker closed")
	case !a.down:
		p.failures = 0
	case !again && p.probeAfter == 0:
		if p.failures++; p.failures == failuresToOpen {
			p.probeAfter = firstProbe
			p.hush(firstProbe)
			p.log.Warn("webhook's breaker opened", "error", a.problem)
		}
	}
}

func (p *pace) hush(d time.Duration) {
	if until := time.Now().Add(d); d > 0 && until.After(p.quietUntil) {
		p.quietUntil = until
	}
}

func (p *pace) state() (breakerOpen bool, quiet time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.probeAfter > 0, max(0, time.Until(p.quietUntil))
}
