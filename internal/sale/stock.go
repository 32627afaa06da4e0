package sale

// Units counts units by variant.
type Units map[string]int

// Total adds up all variants.
func (u Units) Total() int {
	total := 0
	for _, n := range u {
		total += n
	}
	return total
}

// Counts is the gate's view of one sale.
type Counts struct {
	// Ready is false while the gate's records cannot be trusted. The sale is then closed.
	Ready bool
	// Stock is what the operator set. Held is the part in orders and live claims, and Sold the part in orders.
	Stock, Held, Sold Units
	// Accepted counts the orders that ever entered the queue, Queued and Failed those in that status now.
	Accepted, Queued, Failed int
	// Changed is the gate's clock, in microseconds, at the last change of any of these.
	Changed int64
	// Epoch changes whenever Redis may have lost data: it was emptied, restarted or failed over.
	Epoch string
}

// Remaining returns the unclaimed units of each variant. Held can pass Stock after
// the gate lost claims; that variant then has none, and takes none from the others.
func (c *Counts) Remaining() Units {
	left := make(Units, len(c.Stock))
	for variant, stock := range c.Stock {
		left[variant] = max(0, stock-c.Held[variant])
	}
	return left
}

// Position estimates the place in the queue of the sale's seq-th accepted order.
func (c *Counts) Position(seq int) int {
	left := c.Accepted - c.Queued
	return max(1, seq-left)
}
