package rehearse

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// soundSale sold its 20 units at 10 a second. Its last shopper was told "sold out".
func soundSale() *facts {
	f := &facts{stock: 20, drainRate: 10, audit: sale.Audit{OK: true}}
	for i := range f.stock {
		name, id := fmt.Sprint("s", i), uuid.New()
		f.crowd = append(f.crowd, &shopper{name: name, device: name, tries: []try{{orders: []uuid.UUID{id}}}})
		f.rows = append(f.rows, sale.StoredOutcome{OrderID: id, Shopper: name, Quantity: 1, Status: sale.Paid, CreatedAt: time.UnixMilli(int64(100 * i))})
	}
	f.crowd = append(f.crowd, &shopper{name: "late", device: "late", tries: []try{{}}, toldSoldOut: true})
	return f
}

func TestEachPromiseCanBeFoundBroken(t *testing.T) {
	addRow := func(f *facts, shopper string) uuid.UUID {
		f.rows = append(f.rows, sale.StoredOutcome{OrderID: uuid.New(), Shopper: shopper, Quantity: 1, Status: sale.Cancelled})
		return f.rows[20].OrderID
	}
	for name, c := range map[string]struct {
		spoil  func(*facts)
		broken string
	}{
		"nothing wrong":    {func(*facts) {}, ""},
		"a unit too many":  {func(f *facts) { f.stock-- }, "Never oversold"},
		"a device over":    {func(f *facts) { f.crowd[1].device, f.crowd[2].device = "s0", "s0" }, "Never oversold"},
		"a missing row":    {func(f *facts) { f.rows, f.audit.Queued = f.rows[1:], 1 }, "Never lost"},
		"a second order":   {func(f *facts) { f.crowd[0].tries[0].orders = append(f.crowd[0].tries[0].orders, addRow(f, "s0")) }, "Never twice"},
		"a failed order":   {func(f *facts) { f.rows[0].Status, f.audit.Failed = sale.Failed, 1 }, "Accepted means yours"},
		"a refused order":  {func(f *facts) { addRow(f, "late") }, "No means no"},
		"an unsure order":  {func(f *facts) { addRow(f, "late"); f.crowd[20].tries[0].unsure = true }, ""},
		"a false sold out": {func(f *facts) { f.stock, f.audit.Available = 21, 1 }, "Never stranded"},
		"a vanished unit":  {func(f *facts) { f.rows[0].Status = sale.Expired }, "Never stranded"},
		"a returned unit":  {func(f *facts) { f.rows[0].Status, f.audit.Available = sale.Expired, 1 }, ""},
		"stores differ":    {func(f *facts) { f.audit = sale.Audit{Problems: []string{"a counter"}} }, "Never stranded"},
		"a burst across the turn of a second": {func(f *facts) {
			for i := range f.rows {
				f.rows[i].CreatedAt = time.UnixMilli(int64(990 + i))
			}
		}, "The cap is the cap"},
	} {
		f := soundSale()
		c.spoil(f)
		for _, v := range f.judge() {
			if v.Kept == (v.Promise == c.broken) {
				t.Errorf("%s: %+v", name, v)
			}
		}
	}
}

func TestArrivalsKeepTheirShape(t *testing.T) {
	for arrivals, want := range map[string]int{"spike": 750, "ramp": 250, "steady": 500} {
		p := Plan{Shoppers: 1000, Arrivals: arrivals, Over: 10 * time.Second}
		if got := p.arrival(want); got != 5*time.Second {
			t.Errorf("%s: shopper %d comes at %v, want half time", arrivals, want, got)
		}
	}
}

func TestHabitsKeepTheirShares(t *testing.T) {
	p, counts := Plan{Scalpers: 10, Impatient: 20, ClosedTabs: 5}, [scalper + 1]int{}
	for i := range 1000 {
		counts[p.habit(i)]++
	}
	if want := [...]int{patient: 650, impatient: 200, leavesToken: 25, leavesOrder: 25, scalper: 100}; counts != want {
		t.Errorf("got %v, want %v", counts, want)
	}
}

func TestAPollWaitsOnlyForTheSurePartOfTheEstimate(t *testing.T) {
	for eta, want := range map[float64]float64{0: 0, 1: 0, 5: 2, 600: 10} {
		if got := (answer{ETASeconds: eta}).pollAfter(); got != want {
			t.Errorf("an estimate of %v s gives a wait of %v s, want %v", eta, got, want)
		}
	}
}

func TestAShortRehearsalsRateIsNotAboveItsPeak(t *testing.T) {
	r := &rehearsal{Plan: &Plan{}, meter: newMeter()}
	r.meter.now, r.meter.perSecond[0] = Progress{Requests: 100, Elapsed: time.Second / 2}, 100
	if report := r.report(soundSale()); report.RequestsPerSecond != 100 || report.PeakRequestsPerSecond != 100 {
		t.Errorf("%v requests a second, and %d at the peak", report.RequestsPerSecond, report.PeakRequestsPerSecond)
	}
}

func TestPercentilesAreWithinTwoPercent(t *testing.T) {
	var h histogram
	for ms := range 1000 {
		h.add(time.Duration(ms+1) * time.Millisecond)
	}
	for _, q := range []float64{0.5, 0.9, 0.99, 1} {
		if got := h.quantile(q); math.Abs(got/(1000*q)-1) > 0.02 {
			t.Errorf("the %v quantile is %v ms", q, got)
		}
	}
}
