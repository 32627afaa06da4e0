package retry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"
)

const (
	failuresToOpen = 3
	probeAfter     = 500 * time.Millisecond
)

// ErrOpen is the answer of an open breaker.
var ErrOpen = errors.New("its breaker is open")

// Breaker fails calls to a store at once while the store is down, and lets one through now and then as a probe.
type Breaker struct {
	store   string
	timeout time.Duration
	circuit circuitbreaker.CircuitBreaker[any]
	// answered tells the errors that a healthy store gives from those of an outage.
	answered func(error) bool
	failures atomic.Int64
}

// NewBreaker makes a closed breaker whose calls each get the timeout.
func NewBreaker(store string, timeout time.Duration, answered func(error) bool, log *slog.Logger) *Breaker {
	circuit := circuitbreaker.NewBuilder[any]().
		WithFailureThreshold(failuresToOpen).
		WithSuccessThreshold(1).
		WithDelay(probeAfter).
		OnStateChanged(func(e circuitbreaker.StateChangedEvent) {
			if e.OldState == circuitbreaker.ClosedState {
				log.Warn("breaker opened", "store", store)
			} else if e.NewState == circuitbreaker.ClosedState {
				log.Info("breaker closed", "store", store)
			}
		}).
		Build()
	return &Breaker{store: store, timeout: timeout, circuit: circuit, answered: answered}
}

// Do runs one call to the store.
func (b *Breaker) Do(ctx context.Context, call func(context.Context) error) error {
	if !b.circuit.TryAcquirePermit() {
		return fmt.Errorf("%s is down: %w", b.store, ErrOpen)
	}
	callCtx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	err := call(callCtx)
	switch {
	case err == nil || b.answered(err):
		b.circuit.RecordSuccess()
		return err
	case ctx.Err() == nil || b.circuit.IsHalfOpen():
		// A caller who gave up says nothing about the store, but a probe must always report.
		b.circuit.RecordFailure()
		b.failures.Add(1)
	}
	return fmt.Errorf("%s: %w", b.store, err)
}

// Trip counts a failure and opens the breaker now.
func (b *Breaker) Trip() {
	b.circuit.Open()
	b.failures.Add(1)
}

// Failures counts the calls that the store failed, but not those that an open breaker spared it.
func (b *Breaker) Failures() int64 { return b.failures.Load() }

// Closed reports whether the store is believed to be up.
func (b *Breaker) Closed() bool { return b.circuit.IsClosed() }
