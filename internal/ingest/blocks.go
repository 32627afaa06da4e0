package ingest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/blocklist"
	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/service"
)

// blocks is this process's copy of the blocklist.
type blocks struct {
	atomic.Pointer[blocklist.List]
	p        *service.Process
	revision int64
	readAt   time.Time
}

// follow loads the whole list, so that no blocked shopper slips through a process that has just started, and then keeps it fresh.
func (b *blocks) follow(ctx context.Context, p *service.Process) error {
	b.p = p
	if err := retry.Until(ctx, p.Log, "read the blocklist", func() error {
		select {
		case <-p.Stopping:
			return retry.Permanent(context.Canceled)
		default:
			return b.refresh(ctx)
		}
	}); err != nil {
		return err
	}
	p.Every("read the blocklist", catalog.RefreshEvery, b.refresh)
	promauto.With(p.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "sluice_blocks", Help: "Blocks in this process's memory."},
		func() float64 { return float64(b.Load().Len()) })
	return nil
}

func (b *blocks) refresh(ctx context.Context) error {
	// The wall clock, unlike the monotonic one, runs on while a machine sleeps.
	revision, now := b.p.Catalog.Revision(), time.Now().Round(0)
	list, since := b.Load(), b.revision
	switch age := now.Sub(b.readAt); {
	case age > ledger.RemovalsKept/2: // it may have missed a removal
		list, since = new(blocklist.List), 0
	case revision == since && age < time.Minute:
		return nil
	}
	if err := b.p.Ledger.BlocksSince(ctx, since, list.Apply); err != nil {
		return err
	}
	b.Store(list)
	b.revision, b.readAt = revision, now
	return nil
}
