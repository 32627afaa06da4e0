package chaos

import (
	"maps"
	"slices"
	"testing"
	"time"
)

var (
	opening = time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)
	one     = Wish{"42", 1}
)

func second(n int) time.Time { return opening.Add(time.Duration(n) * time.Second) }

// The shoppers of sound, by their place in Tokens. The first four have a row at the same place.
const (
	ann = iota // bought and paid
	bob        // left without an answer, and has an order
	cat        // paid too late
	dan        // bought what cat left
	eve        // was refused
)

// sound is a sale of three units in which every promise was kept.
func sound() *History {
	h := &History{DrainRate: 2, Sales: []Sale{{ID: "drop", Stock: map[string]int{"42": 3}, PerShopper: 1, MadeAt: opening}}}
	h.buy("ann", "paid", 1).Calls = []Call{{Action: "pay", PaymentRef: "ref"}}
	h.Rows[ann].PaymentRef = "ref"
	h.buy("bob", "confirmed", 2).Sends = []Send{{Wish: one, Answer: Unknown}}
	h.buy("cat", "expired", 3).Calls = []Call{{Action: "extend", PayBy: second(9)}, {Action: "pay", Code: "order_expired"}}
	h.Rows[cat].PayBy, h.Rows[cat].ChangedAt = new(second(9)), second(10)
	h.buy("dan", "confirmed", 30).Seen = []string{"queued", "confirmed"}
	h.Tokens = append(h.Tokens, &Token{Sale: "drop", Shopper: "eve", Ticket: "ticket-eve", Sends: []Send{
		{Wish: one, Answer: Unknown}, {Wish: one, Answer: Refused, Code: "sold_out"},
	}})
	return h
}

func (h *History) buy(shopper, status string, at int) *Token {
	row := Row{ID: "order-" + shopper, Ticket: "ticket-" + shopper, Sale: "drop", Shopper: shopper, Wish: one, Status: status, WrittenAt: second(at)}
	token := &Token{Sale: "drop", Shopper: shopper, Ticket: row.Ticket, Sends: []Send{{Wish: one, Answer: Accepted, OrderID: row.ID}}}
	h.Rows, h.Tokens = append(h.Rows, row), append(h.Tokens, token)
	return token
}

// give makes room for one more order, and writes it.
func (h *History) give(shopper, ticket string) {
	h.Sales[0].Stock["42"]++
	h.Sales[0].PerShopper++
	h.Rows = append(h.Rows, Row{ID: "planted", Ticket: ticket, Sale: "drop", Shopper: shopper, Wish: one, Status: "confirmed", WrittenAt: second(50)})
}

func (h *History) lose(at int) { h.Losses = append(h.Losses, Span{second(at), second(at + 1)}) }

func (t *Token) resend(send Send) { t.Sends = append(t.Sends, send) }

func TestPlantedFaultsAreFound(t *testing.T) {
	for _, c := range []struct {
		name  string
		want  Promise
		plant func(*History)
	}{
		{"an oversold unit", NeverOversold, func(h *History) { h.buy("fay", "confirmed", 40) }},
		{"a shopper over the limit", NeverOversold, func(h *History) { h.Rows[dan].Shopper, h.Tokens[dan].Shopper = "ann", "ann" }},
		{"a lost order", NeverLost, func(h *History) { h.Tokens[eve].resend(Send{Wish: one, Answer: Accepted}) }},
		{"an order that stays failed", NeverLost, func(h *History) { h.buy("fay", "failed", 40) }},
		{"an order for something else", NeverLost, func(h *History) { h.Tokens[dan].Sends[0].Quantity = 2 }},
		{"an order for someone else", NeverLost, func(h *History) { h.Rows[dan].Shopper = "fay" }},
		{"a false 404", NeverLost, func(h *History) { h.Tokens[dan].Seen = []string{NotFound} }},
		{"a false status", NeverLost, func(h *History) { h.Tokens[dan].Seen = []string{"rejected"} }},
		{"a doubled order", NeverTwice, func(h *History) { h.give("dan", "ticket-dan") }},
		{"a doubled order under a new ticket", NeverTwice, func(h *History) { h.give("dan", "another") }},
		{"two answers to one token", NeverTwice, func(h *History) { h.Tokens[dan].resend(Send{Wish: one, Answer: Accepted, OrderID: "another"}) }},
		{"a rejection without a loss", AcceptedYours, func(h *History) { h.buy("fay", "rejected", 40) }},
		{"a rejection before the loss", AcceptedYours, func(h *History) { h.buy("fay", "rejected", 40); h.lose(45) }},
		{"a rejection after a loss before the sale", AcceptedYours, func(h *History) { h.buy("fay", "rejected", 40); h.lose(-5) }},
		{"a rejection of an order that fitted", AcceptedYours, func(h *History) { h.buy("fay", "rejected", 25); h.lose(5) }},
		{"a refusal that became an order", NoMeansNo, func(h *History) { h.give("eve", "ticket-eve") }},
		{"an order that was never sent", NoMeansNo, func(h *History) { h.Tokens[bob].Sends = nil }},
		{"a refused repeat", NoMeansNo, func(h *History) { h.Tokens[dan].resend(Send{Wish: one, Answer: Refused}) }},
		{"a stranded unit", NeverStranded, func(h *History) { h.Sales[0].Stock["43"] = 1 }},
		{"a hold that never expires", NeverStranded, func(h *History) { h.Rows[dan].PayBy = new(second(35)) }},
		{"a burst", CapIsCap, func(h *History) { h.Rows[ann].WrittenAt, h.Rows[bob].WrittenAt = second(3), second(3) }},
		{"a payment that was dropped", OneEnding, func(h *History) { h.Rows[ann].Status = "confirmed" }},
		{"a payment under another reference", OneEnding, func(h *History) { h.Rows[ann].PaymentRef = "another" }},
		{"a payment that nobody made", OneEnding, func(h *History) { h.Rows[dan].Status = "paid" }},
		{"a cancellation that was dropped", OneEnding, func(h *History) { h.Tokens[dan].Calls = []Call{{Action: "cancel"}} }},
		{"an order both paid and expired", OneEnding, func(h *History) { h.Tokens[cat].Calls[1].Code = "" }},
		{"an extension that was dropped", OneEnding, func(h *History) { h.Tokens[cat].Calls[0].PayBy = second(20) }},
		{"an early expiry", OneEnding, func(h *History) { h.Rows[cat].PayBy = new(second(20)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := sound()
			c.plant(h)
			if broken := Check(*h).Broken; !slices.Equal(slices.Collect(maps.Keys(broken)), []Promise{c.want}) {
				t.Errorf("found %q, want only %q", broken, c.want)
			}
		})
	}
}

func TestASoundHistoryPasses(t *testing.T) {
	if v := Check(*sound()); len(v.Broken) > 0 || v.Accepted != 3 || v.BusiestSecond != 1 || v.RejectedAfterLoss+v.Overtaken != 0 {
		t.Errorf("got %+v", v)
	}
}

func TestTheExcessAfterALossIsCountedApart(t *testing.T) {
	h := sound()
	h.lose(35)
	h.buy("fay", "rejected", 40)
	if v := Check(*h); len(v.Broken) > 0 || v.RejectedAfterLoss != 1 {
		t.Errorf("got %+v", v)
	}
}

func TestAnOrderFromATimedOutRequestIsCountedApart(t *testing.T) {
	h := sound()
	h.Tokens[eve].Sends[0].Answer = TimedOut
	h.give("eve", "ticket-eve")
	if v := Check(*h); len(v.Broken) > 0 || v.Overtaken != 1 {
		t.Errorf("got %+v", v)
	}
}
