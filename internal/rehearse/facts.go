package rehearse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// facts are what the crowd was told, beside what Sluice stored.
type facts struct {
	stock, drainRate int
	crowd            []*shopper
	rows             []sale.StoredOutcome
	audit            sale.Audit
}

// gather reads what was stored, once the sale stands still.
func (r *rehearsal) gather(ctx context.Context, drainRate int) (*facts, error) {
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	after, err := r.rules(ctx)
	if err != nil {
		return nil, err
	}
	f := &facts{stock: r.Stock, crowd: r.crowd, drainRate: max(drainRate, after.DrainRate)}
	if drainRate == 0 || after.DrainRate == 0 {
		f.drainRate = 0
	}
	if err := r.admin.Do(ctx, http.MethodGet, api.SalePath(r.sale)+"/audit", nil, &f.audit); err != nil {
		return nil, err
	}
	lines, err := r.admin.Open(ctx, http.MethodGet, api.SalePath(r.sale)+"/outcomes", nil)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	for decoder := json.NewDecoder(lines); ; {
		var row sale.StoredOutcome
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, fmt.Errorf("read the stored orders: %w", err)
		}
		f.rows = append(f.rows, row)
	}
}

// settle waits until no order is queued or due to expire, or until their number has stopped falling.
func (r *rehearsal) settle(ctx context.Context) error {
	for last, moved := -1, time.Now(); time.Since(moved) < stalled+r.PayWithin; {
		var funnel api.Funnel
		if err := r.admin.Do(ctx, http.MethodGet, api.SalePath(r.sale)+"/funnel", nil, &funnel); err != nil {
			return err
		}
		steps := funnel.Orders[sale.Queued]
		if r.PayWithin > 0 {
			steps = 2*steps + funnel.Orders[sale.Confirmed]
		}
		if steps == 0 {
			break
		}
		if steps != last {
			last, moved = steps, time.Now()
		}
		if err := retry.Sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// busiestSecond is the most rows that were written in any one second, wherever it starts.
func (f *facts) busiestSecond() (peak int) {
	slices.SortFunc(f.rows, func(a, b sale.StoredOutcome) int { return a.CreatedAt.Compare(b.CreatedAt) })
	first := 0
	for last, row := range f.rows {
		for row.CreatedAt.Sub(f.rows[first].CreatedAt) >= time.Second {
			first++
		}
		peak = max(peak, last-first+1)
	}
	return peak
}

func (f *facts) accepted() map[uuid.UUID]bool {
	ids := map[uuid.UUID]bool{}
	for _, s := range f.crowd {
		for _, t := range s.tries {
			for _, id := range t.orders {
				ids[id] = true
			}
		}
	}
	return ids
}

// byShopper yields each shopper who ordered or has a row, with their rows.
func (f *facts) byShopper() iter.Seq2[*shopper, []sale.StoredOutcome] {
	rows := map[string][]sale.StoredOutcome{}
	for _, row := range f.rows {
		rows[row.Shopper] = append(rows[row.Shopper], row)
	}
	return func(yield func(*shopper, []sale.StoredOutcome) bool) {
		for _, s := range f.crowd {
			if len(s.tries)+len(rows[s.name]) > 0 && !yield(s, rows[s.name]) {
				return
			}
		}
	}
}

func (f *facts) sold() int { return units(f.rows, sale.Status.Sold) }

// everSold also counts the units that came back.
func (f *facts) everSold() int {
	return units(f.rows, func(s sale.Status) bool { return s.Sold() || s == sale.Expired || s == sale.Cancelled })
}

func units(rows []sale.StoredOutcome, counts func(sale.Status) bool) (n int) {
	for _, row := range rows {
		if counts(row.Status) {
			n += row.Quantity
		}
	}
	return n
}
