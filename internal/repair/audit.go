package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

const maxProblems = 100

// An auditor reads each fact first where it arrives last, or waits for it, so a running sale raises no false alarm.
type auditor struct {
	p      *service.Process
	sale   *sale.Sale
	report sale.Audit
	found  int
}

// Audit checks the three stores against each other. It holds the ids of the sale's backlog in memory.
func Audit(ctx context.Context, p *service.Process, s *sale.Sale) (sale.Audit, error) {
	a := &auditor{p: p, sale: s, report: sale.Audit{Problems: []string{}}}
	checks := []func(context.Context) error{a.books}
	if !s.Archived {
		pulse, err := p.Gate.Pulse(ctx, s.Ref())
		if err != nil {
			return a.report, err
		}
		if pulse.Ready {
			checks = []func(context.Context) error{a.outcomes, a.records, a.counters, a.stock, a.books}
		} else {
			a.problem("Redis is not ready, so the sale is closed until a consumer has rebuilt it")
		}
	}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return a.report, err
		}
	}
	if a.found > maxProblems {
		a.report.Problems = append(a.report.Problems, fmt.Sprintf("and %d more", a.found-maxProblems))
	}
	a.report.OK = a.found == 0
	return a.report, nil
}

func (a *auditor) problem(format string, args ...any) {
	if a.found++; a.found <= maxProblems {
		a.report.Problems = append(a.report.Problems, fmt.Sprintf(format, args...))
	}
}

// books checks Postgres against itself.
func (a *auditor) books(ctx context.Context) error {
	books, err := a.p.Ledger.Books(ctx, a.sale.Ref())
	if err != nil {
		return err
	}
	for _, b := range books {
		a.report.Stock += b.Units
		a.report.Sold += b.Ordered
		if b.Ordered > b.Units {
			a.problem("variant %q is oversold: its orders hold %d of %d units", b.Variant, b.Ordered, b.Units)
		} else if b.Ordered != b.Sold {
			a.problem("variant %q: Postgres counts %d units sold, but its orders hold %d", b.Variant, b.Sold, b.Ordered)
		}
	}
	over, err := a.p.Ledger.OverLimit(ctx, a.sale.Ref())
	if over > 0 {
		a.problem("%d shoppers, devices or addresses hold more than their limit", over)
	}
	return err
}

// stock holds the sale's lock, so no change of stock is half done.
func (a *auditor) stock(ctx context.Context) error {
	return a.p.Ledger.WithSale(ctx, a.sale.ID, func(ctx context.Context, s *sale.Sale) error {
		counts, err := a.p.Gate.Counts(ctx, s.Ref())
		if err != nil {
			return err
		}
		a.report.Available = counts[0].Remaining().Total()
		for variant, units := range s.Units() {
			if have := counts[0].Stock[variant]; have != units {
				a.problem("variant %q: Postgres has a stock of %d, Redis of %d", variant, units, have)
			}
		}
		return nil
	})
}

// outcomes checks that Redis learns every outcome. It waits for as long as Redis is catching up.
func (a *auditor) outcomes(ctx context.Context) error {
	var behind []sale.Order
	if err := a.p.Ledger.Scan(ctx, a.sale.Ref(), func(orders []sale.Order) error {
		late, err := a.behind(ctx, orders)
		behind = append(behind, late...)
		return err
	}); err != nil {
		return err
	}
	for progress := time.Now(); len(behind) > 0 && time.Since(progress) < patience; {
		if err := retry.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
		still, err := a.behind(ctx, behind)
		if err != nil {
			return err
		}
		if len(still) < len(behind) {
			behind, progress = still, time.Now()
		}
	}
	for _, o := range behind {
		a.problem("order %s is %s in Postgres, which Redis does not show", o.OrderID, o.Status)
	}
	return nil
}

// behind returns the orders whose record is missing or older.
func (a *auditor) behind(ctx context.Context, orders []sale.Order) (late []sale.Order, err error) {
	tickets := make([]string, len(orders))
	for i := range orders {
		tickets[i] = orders[i].Ticket
	}
	records, err := a.p.Gate.Records(ctx, a.sale.Ref(), tickets)
	for i := range records {
		if records[i].Version < orders[i].Version {
			late = append(late, orders[i])
		}
	}
	return late, err
}

// records checks that each intent in Kafka has a record, and that Kafka or Postgres stands behind each record.
func (a *auditor) records(ctx context.Context) error {
	start := time.Now()
	spans, err := a.p.Queue.Spans(ctx, queue.Consumers)
	if err != nil {
		return err
	}
	backlog := map[uuid.UUID]bool{}
	newer, err := scanBacklog(ctx, a.p, spans, func(intents []sale.Intent) error {
		var queued []sale.Order
		for i := range intents {
			if intents[i].SaleUID == a.sale.UID {
				backlog[intents[i].OrderID], queued = true, append(queued, intents[i].Queued())
			}
		}
		unclaimed, err := a.behind(ctx, queued)
		for _, o := range unclaimed {
			a.problem("order %s waits in Kafka, but has no claim in Redis", o.OrderID)
		}
		return err
	})
	if err != nil {
		return err
	}
	if newer > 0 {
		a.problem("%d intents in Kafka cannot be checked, as they are %v", newer, sale.ErrNewerFormat)
	}
	return a.p.Gate.Scan(ctx, a.sale.Ref(), func(records []gate.Record) error {
		outcomes, err := lookUp(ctx, a.p, slices.DeleteFunc(slices.Clone(records), func(r gate.Record) bool {
			return r.Version == 1 && backlog[r.OrderID]
		}))
		if err != nil {
			return err
		}
		for _, r := range records {
			switch r.Status {
			case sale.Queued:
				a.report.Queued += r.Quantity
			case sale.Failed:
				a.report.Failed += r.Quantity
			}
			switch o, decided := outcomes[r.OrderID]; {
			case contradicts(&r, &o):
				a.problem("order %s is %s in Redis, which Postgres does not show", r.OrderID, r.Status)
			case !decided && newer == 0 && r.Version == 1 && !backlog[r.OrderID] && start.Sub(r.AcceptedAt) > 2*patience:
				a.problem("order %s has a claim in Redis, but is in neither Kafka nor Postgres", r.OrderID)
			}
		}
		return nil
	})
}

// counters can be checked only while the sale stands still.
func (a *auditor) counters(ctx context.Context) error {
	recount, err := a.p.Gate.Recount(ctx, a.sale.Ref())
	if errors.Is(err, gate.ErrMoving) {
		return nil
	}
	for _, wrong := range recount.Wrong {
		a.problem("%s", wrong)
	}
	return err
}
