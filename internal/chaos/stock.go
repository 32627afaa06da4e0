package chaos

import (
	"slices"
	"time"
)

// A cancelled or expired order bears the time of its statement, and holds its units until the commit. No transaction
// lives longer than this.
const longestTransaction = 10 * time.Second

// checkStock expects every unit to be sold, and none twice: the crowd buys for as long as a sale offers anything.
func (v *Verdict) checkStock(s Sale, rows []*Row) {
	sold, held := map[string]int{}, map[string]int{}
	for _, row := range rows {
		if row.sold() {
			sold[row.Variant] += row.Quantity
			held[row.Shopper] += row.Quantity
		}
	}
	for variant, units := range sold {
		if units > s.Stock[variant] {
			v.breach(NeverOversold, "sale %s: %d of %d units of %q are sold", s.ID, units, s.Stock[variant], variant)
		}
	}
	for shopper, units := range held {
		if units > s.PerShopper {
			v.breach(NeverOversold, "sale %s: %s holds %d units, over the limit of %d", s.ID, shopper, units, s.PerShopper)
		}
	}
	for variant, stock := range s.Stock {
		if sold[variant] < stock {
			v.breach(NeverStranded, "sale %s: %d units of %q could not be bought; the sale shows %d left", s.ID, stock-sold[variant], variant, s.Remaining)
		}
	}
}

// checkRejections allows a rejection only after Redis lost data, and only of an order that did not fit.
func (v *Verdict) checkRejections(s Sale, rows []*Row, losses []Span) {
	for _, row := range rows {
		if row.Status != "rejected" {
			continue
		}
		afterLoss := slices.ContainsFunc(losses, func(loss Span) bool {
			return loss.To.After(s.MadeAt) && loss.From.Before(row.WrittenAt)
		})
		switch {
		case !afterLoss:
			v.breach(AcceptedYours, "sale %s: order %s was rejected (%s), though Redis had lost nothing", s.ID, row.ID, row.Reason)
		case fitted(s, rows, row):
			v.breach(AcceptedYours, "sale %s: order %s was rejected (%s), though it fitted", s.ID, row.ID, row.Reason)
		default:
			v.RejectedAfterLoss++
		}
	}
}

// fitted reports whether stock and limit had room for an order when it was rejected.
func fitted(s Sale, rows []*Row, rejected *Row) bool {
	at := rejected.WrittenAt
	sold, held := rejected.Quantity, rejected.Quantity
	for _, row := range rows {
		if !row.order() || row.WrittenAt.After(at) || row.released() && at.Sub(row.ChangedAt) > longestTransaction {
			continue
		}
		if row.Variant == rejected.Variant {
			sold += row.Quantity
		}
		if row.Shopper == rejected.Shopper {
			held += row.Quantity
		}
	}
	return sold <= s.Stock[rejected.Variant] && held <= s.PerShopper
}
