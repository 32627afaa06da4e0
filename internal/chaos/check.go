package chaos

import (
	"fmt"
	"slices"
	"time"
)

// Promise is one of Sluice's seven promises, or the rule for an order's later life.
type Promise string

// The promises.
const (
	NeverOversold Promise = "never oversold"
	NeverLost     Promise = "never lost"
	NeverTwice    Promise = "never twice"
	AcceptedYours Promise = "accepted means yours"
	NoMeansNo     Promise = "no means no"
	NeverStranded Promise = "never stranded"
	CapIsCap      Promise = "the cap is the cap"
	OneEnding     Promise = "pay, cancel and expiry agree"
)

// Any second may hold this much of the drain rate, since orders are written in batches.
const capPercent = 110

// Verdict is what the checker found.
type Verdict struct {
	// Broken has a line for each breach of a promise.
	Broken map[Promise][]string
	// Accepted counts the tokens that got a 202, and Statuses the rows.
	Accepted int
	Statuses map[string]int
	// RejectedAfterLoss counts the excess orders that were accepted because Redis had lost claims.
	RejectedAfterLoss int
	// Overtaken counts the orders made by a request that had timed out, after its repeat was refused.
	Overtaken int
	// BusiestSecond is the most orders that were written within any one second.
	BusiestSecond int
}

func (v *Verdict) breach(p Promise, format string, args ...any) {
	v.Broken[p] = append(v.Broken[p], fmt.Sprintf(format, args...))
}

// Check judges a history.
func Check(h History) Verdict {
	v := Verdict{Broken: map[Promise][]string{}, Statuses: map[string]int{}}
	bySale, byTicket := map[string][]*Row{}, make(map[string]*Row, len(h.Rows))
	for i := range h.Rows {
		row := &h.Rows[i]
		if first := byTicket[row.Ticket]; first != nil {
			v.breach(NeverTwice, "sale %s: one token of %s made both %s and %s", row.Sale, row.Shopper, first.ID, row.ID)
		} else {
			byTicket[row.Ticket] = row
		}
		bySale[row.Sale] = append(bySale[row.Sale], row)
		v.Statuses[row.Status]++
	}
	for _, token := range h.Tokens {
		v.checkToken(token, byTicket[token.Ticket])
		delete(byTicket, token.Ticket)
	}
	for _, row := range byTicket {
		v.breach(NeverTwice, "sale %s: order %s of %s comes from no token of its own", row.Sale, row.ID, row.Shopper)
	}
	for _, s := range h.Sales {
		v.checkStock(s, bySale[s.ID])
		v.checkRejections(s, bySale[s.ID], h.Losses)
	}
	v.checkPace(h.Rows, h.DrainRate)
	return v
}

func (v *Verdict) checkPace(rows []Row, rate int) {
	times := make([]time.Time, len(rows))
	for i := range rows {
		times[i] = rows[i].WrittenAt
	}
	slices.SortFunc(times, time.Time.Compare)
	var busiest time.Time
	first := 0
	for last, at := range times {
		for at.Sub(times[first]) >= time.Second {
			first++
		}
		if n := last - first + 1; n > v.BusiestSecond {
			v.BusiestSecond, busiest = n, times[first]
		}
	}
	if v.BusiestSecond*100 > rate*capPercent {
		v.breach(CapIsCap, "%d orders were written in the second from %s, under a cap of %d", v.BusiestSecond, busiest.Format(time.StampMilli), rate)
	}
}
