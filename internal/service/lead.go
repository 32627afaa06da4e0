package service

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/retry"
)

const (
	leaseTTL   = 3 * time.Second
	leaseEvery = 500 * time.Millisecond
)

// Lead runs work while this process holds the job's lease. A process that froze may
// overlap with its successor for a moment, so work must be safe to do twice.
func (p *Process) Lead(job string, work func(context.Context)) {
	p.Go(func(ctx context.Context) error {
		var resign func()
		retry.Every(ctx, p.Log, "take the lease on "+job, leaseEvery, func(ctx context.Context) error {
			held, err := p.Ledger.Lease(ctx, job, p.Name, leaseTTL)
			switch {
			case held && resign == nil:
				resign = spawn(ctx, work)
			case !held && err == nil && resign != nil:
				resign()
				resign = nil
			}
			return err
		})
		if resign == nil {
			return nil
		}
		resign()
		_, err := p.Ledger.Lease(context.WithoutCancel(ctx), job, p.Name, 0)
		return err
	})
}

// spawn starts work and returns a function that ends it and waits.
func spawn(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}
