// Package retry keeps work going through outages: loops, retries with jitter, and circuit breakers.
package retry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"golang.org/x/time/rate"
)

// An outage is logged when it starts and then this often.
const logEvery = 10 * time.Second

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that waiting will not cure, such as a bad setting.
func Permanent(err error) error { return permanent{err} }

// Until calls try until it succeeds, its error is Permanent, or ctx ends. The pause between tries grows to half a second.
func Until(ctx context.Context, log *slog.Logger, what string, try func() error) error {
	err := try()
	if settled(err) || ctx.Err() != nil {
		return err
	}
	// The first second passes in silence: most causes, such as a new leader, are gone by then.
	warnAt := time.Now().Add(time.Second)
	policy := retrypolicy.NewBuilder[any]().
		HandleIf(func(_ any, err error) bool { return !settled(err) }).
		WithMaxRetries(-1).
		WithBackoff(25*time.Millisecond, 500*time.Millisecond).
		WithJitterFactor(0.25).
		OnRetry(func(e failsafe.ExecutionEvent[any]) {
			if now := time.Now(); now.After(warnAt) {
				log.Warn("cannot "+what+" yet; retrying", "error", e.LastError())
				warnAt = now.Add(logEvery)
			}
		}).
		Build()
	return failsafe.With(policy).WithContext(ctx).Run(try)
}

func settled(err error) bool { return err == nil || errors.As(err, new(permanent)) }

// Every calls step at once and then each interval, until ctx ends. An error is logged and the loop goes on.
func Every(ctx context.Context, log *slog.Logger, what string, interval time.Duration, step func(context.Context) error) {
	sometimes := rate.Sometimes{Interval: logEvery}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if err := step(ctx); err != nil && ctx.Err() == nil {
			sometimes.Do(func() { log.Warn("cannot "+what, "error", err) })
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// Sleep waits for d, or returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
