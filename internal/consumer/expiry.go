package consumer

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

const expiryEvery = 200 * time.Millisecond

// leadExpiry has one consumer put unpaid orders back on sale, and give back the time that a pause took from shoppers.
func leadExpiry(p *service.Process) {
	changes := promauto.With(p.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_deadlines_total", Help: "Unpaid orders that were expired, or extended after a pause.",
	}, []string{"change"})
	service.StartAtZero(changes, string(sale.Expired), sale.Extended)
	lead := func(job, what string, walk func(context.Context, func(ledger.Lapsed)) error) {
		p.Lead(job, func(ctx context.Context) {
			retry.Every(ctx, p.Log, what, expiryEvery, func(ctx context.Context) error {
				return walk(ctx, func(lapsed ledger.Lapsed) {
					for change, n := range lapsed.Changes {
						changes.WithLabelValues(change).Add(float64(n))
					}
					_ = p.Outbox.Send(ctx, lapsed.Events...) // the relay sends what this does not
				})
			})
		})
	}
	lead("expiry", "expire orders", p.Ledger.Expire)
	lead("lost time", "give lost time back", p.Ledger.Repay)
}
