package service

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/outbox"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

const probeEvery = 250 * time.Millisecond

func (p *Process) open(stores *Stores) (err error) {
	if p.Ledger, p.Queue, err = stores.openDurable(p.Name, p.Log); err != nil {
		return err
	}
	if p.Gate, err = gate.Open(stores.RedisURL, stores.Prefix, p.Log); err != nil {
		return err
	}
	p.Outbox = outbox.Outbox{Ledger: p.Ledger, Queue: p.Queue}
	p.Catalog = catalog.New(p.Ledger, p.Gate)
	return nil
}

func (s *Stores) openDurable(name string, log *slog.Logger) (*ledger.Ledger, *queue.Queue, error) {
	if err := sale.CheckID("SLUICE_PREFIX", s.Prefix); err != nil {
		return nil, nil, err
	}
	l, err := ledger.Open(s.DatabaseURL, name, log)
	if err != nil {
		return nil, nil, err
	}
	q, err := queue.Open(s.Kafka, s.Prefix, name, log)
	return l, q, err
}

func (p *Process) close() {
	p.Queue.Close()
	p.Gate.Close()
	p.Ledger.Close()
}

// connect waits until the stores answer and are set up safely, and then keeps the catalog and the breakers fresh.
func (p *Process) connect(ctx context.Context) error {
	for _, step := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"use Postgres", p.Ledger.Check},
		{"use Redis", p.Gate.Check},
		{"use Kafka", p.Queue.Check},
		{"read the sales", p.Catalog.Refresh},
		{"read the counts", p.Catalog.Recount},
	} {
		if err := retry.Until(ctx, p.Log, step.what, func() error { return step.do(ctx) }); err != nil {
			return err
		}
	}
	p.Catalog.OnRules(func(rules *sale.Rules) { p.Ledger.SetPool(rules.DatabasePool) })
	p.Every("read the sales", catalog.RefreshEvery, p.Catalog.Refresh)
	p.Every("read the counts", catalog.RefreshEvery, p.Catalog.Follow)
	p.Every("reach Kafka", probeEvery, p.Queue.Probe)
	p.Go(p.report)
	return nil
}

// Migrate brings the schema and the topics up to date, and returns how many migrations it ran. It is safe to repeat.
func (s *Stores) Migrate(ctx context.Context, partitions int, log *slog.Logger) (applied int, err error) {
	if err := sale.Between("--partitions", partitions, 0, queue.MaxPartitions); err != nil {
		return 0, err
	}
	l, q, err := s.openDurable("sluice-migrate", log)
	if err != nil {
		return 0, err
	}
	defer l.Close()
	defer q.Close()
	if err := patiently(ctx, log, "migrate Postgres", func() (err error) {
		applied, err = l.Migrate(ctx)
		return err
	}); err != nil {
		return 0, err
	}
	return applied, patiently(ctx, log, "make the topics", func() error { return q.Migrate(ctx, partitions) })
}

// patiently gives a store half a minute to come up, and then reports the last error.
func patiently(ctx context.Context, log *slog.Logger, what string, try func() error) error {
	giveUp := time.Now().Add(30 * time.Second)
	return retry.Until(ctx, log, what, func() error {
		err := try()
		if err != nil && time.Now().After(giveUp) {
			return retry.Permanent(fmt.Errorf("cannot %s: %w", what, err))
		}
		return err
	})
}
