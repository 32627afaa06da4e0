package rehearse

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// Verdict is the judgement on one promise.
type Verdict struct {
	Promise string `json:"promise"`
	Kept    bool   `json:"kept"`
	Detail  string `json:"detail"`
}

func (f *facts) judge() []Verdict {
	return []Verdict{
		verdict("Never oversold", f.neverOversold),
		verdict("Never lost", f.neverLost),
		verdict("Never twice", f.neverTwice),
		verdict("Accepted means yours", f.acceptedMeansYours),
		verdict("No means no", f.noMeansNo),
		verdict("Never stranded", f.neverStranded),
		verdict("The cap is the cap", f.capIsTheCap),
	}
}

func verdict(promise string, check func() (bool, string)) Verdict {
	kept, detail := check()
	return Verdict{promise, kept, detail}
}

func (f *facts) neverOversold() (bool, string) {
	over, devices := 0, map[string]int{}
	for s, rows := range f.byShopper() {
		held := units(rows, sale.Status.Sold)
		if devices[s.device] += held; held > 1 || devices[s.device] > perDevice {
			over++
		}
	}
	return f.sold() <= f.stock && over == 0, fmt.Sprintf("%d of %d units sold; %d buyers over a purchase limit", f.sold(), f.stock, over)
}

func (f *facts) neverLost() (bool, string) {
	accepted, decided := f.accepted(), map[uuid.UUID]bool{}
	for _, row := range f.rows {
		if accepted[row.OrderID] && row.Status != sale.Queued {
			decided[row.OrderID] = true
		}
	}
	return len(decided) == len(accepted), fmt.Sprintf("%d of %d accepted orders have an outcome", len(decided), len(accepted))
}

func (f *facts) neverTwice() (bool, string) {
	tokens, twice := 0, 0
	for _, s := range f.crowd {
		tokens += len(s.tries)
	}
	for s, rows := range f.byShopper() {
		if len(rows) > max(1, len(s.tries)) || slices.ContainsFunc(s.tries, func(t try) bool { return len(t.orders) > 1 }) {
			twice++
		}
	}
	return twice == 0, fmt.Sprintf("%d of %d tokens made a second order", twice, tokens)
}

func (f *facts) acceptedMeansYours() (bool, string) {
	accepted, denied := f.accepted(), 0
	for _, row := range f.rows {
		if accepted[row.OrderID] && (row.Status == sale.Rejected || row.Status == sale.Failed) {
			denied++
		}
	}
	return denied == 0, fmt.Sprintf("%d accepted orders were rejected or failed", denied)
}

// noMeansNo lets each token whose answer was never sure explain one order that was not accepted.
func (f *facts) noMeansNo() (bool, string) {
	accepted, unsure, unexplained := f.accepted(), map[string]int{}, 0
	for _, s := range f.crowd {
		for _, t := range s.tries {
			if t.unsure && len(t.orders) == 0 {
				unsure[s.name]++
			}
		}
	}
	for _, row := range f.rows {
		if !accepted[row.OrderID] {
			if unsure[row.Shopper]--; unsure[row.Shopper] < 0 {
				unexplained++
			}
		}
	}
	return unexplained == 0, fmt.Sprintf("%d stored orders had been refused or never asked for", unexplained)
}

func (f *facts) neverStranded() (bool, string) {
	a := f.audit
	held := f.everSold() + a.Queued + a.Failed
	switch {
	case !a.OK:
		return false, fmt.Sprintf("the stores differ: %q", a.Problems[:min(3, len(a.Problems))])
	case held < f.stock && slices.ContainsFunc(f.crowd, func(s *shopper) bool { return s.toldSoldOut }):
		return false, fmt.Sprintf("shoppers heard \"sold out\", but only %d of %d units were ever taken", held, f.stock)
	}
	return f.sold()+a.Queued+a.Failed+a.Available >= f.stock,
		fmt.Sprintf("of %d units, %d are sold, %d claimed and %d on sale", f.stock, f.sold(), a.Queued+a.Failed, a.Available)
}

// capIsTheCap allows what the pace promises: 110% of the rate in any second, and one order more at the lowest rates.
func (f *facts) capIsTheCap() (bool, string) {
	peak := f.busiestSecond()
	if f.drainRate == 0 {
		return true, fmt.Sprintf("there is no cap; the busiest second had %d writes", peak)
	}
	allowed := max(f.drainRate+1, f.drainRate*11/10)
	detail := fmt.Sprintf("the busiest second had %d writes, at a drain_rate of %d", peak, f.drainRate)
	if len(f.rows) <= allowed {
		detail += " (too few orders to press it)"
	}
	return peak <= allowed, detail
}
