package chaos

import (
	"fmt"
	"slices"
)

// leadsTo lists, for each status that a ticket may show, the statuses that its order can end in.
var leadsTo = map[string][]string{
	"queued":    {"confirmed", "paid", "cancelled", "expired", "rejected"},
	"confirmed": {"confirmed", "paid", "cancelled", "expired"},
	"paid":      {"paid", "cancelled"},
	"cancelled": {"cancelled"},
	"expired":   {"expired"},
	"rejected":  {"rejected"},
}

// A story is one token beside its row, which is nil if Postgres has none.
type story struct {
	*Token
	row     *Row
	verdict *Verdict
}

func (s story) breach(p Promise, format string, args ...any) {
	s.verdict.breach(p, "sale %s, shopper %s: %s\n\ttold %v %v %v\n\theld %v", s.Sale, s.Shopper, fmt.Sprintf(format, args...), s.Sends, s.Seen, s.Calls, s.row)
}

func (v *Verdict) checkToken(token *Token, row *Row) {
	s := story{token, row, v}
	if first := slices.IndexFunc(s.Sends, func(send Send) bool { return send.Answer == Accepted }); first >= 0 {
		v.Accepted++
		s.checkAccepted(s.Sends[first], s.Sends[first+1:])
	} else if row != nil && row.order() {
		s.checkUnaccepted()
	}
	if row == nil {
		return
	}
	if !row.order() && row.Status != "rejected" {
		s.breach(NeverLost, "the order is still %s", row.Status)
	}
	if row.Sale != s.Sale || row.Shopper != s.Shopper {
		s.breach(NeverLost, "the order went to someone else")
	}
	s.checkCalls()
}

func (s story) checkAccepted(accepted Send, repeats []Send) {
	for _, repeat := range repeats {
		if repeat.Answer == Accepted && repeat.OrderID != accepted.OrderID {
			s.breach(NeverTwice, "a repeat got another order")
		}
		if repeat.Answer == Refused && repeat.Wish == accepted.Wish {
			s.breach(NoMeansNo, "a repeat of an accepted order was refused")
		}
	}
	if s.row == nil {
		s.breach(NeverLost, "the order was accepted, and has no outcome")
		return
	}
	if s.row.ID != accepted.OrderID || s.row.Wish != accepted.Wish {
		s.breach(NeverLost, "the order is not the one that was accepted")
	}
	for _, status := range s.Seen {
		if !slices.Contains(leadsTo[status], s.row.Status) {
			s.breach(NeverLost, "the ticket showed %s, and the order is %s", status, s.row.Status)
		}
	}
}

// checkUnaccepted allows an order without a 202 only if the shopper's last word on it was that nobody knew.
func (s story) checkUnaccepted() {
	last, timedOut := Refused, false
	for _, send := range s.Sends {
		if send.Wish == s.row.Wish {
			last, timedOut = send.Answer, timedOut || send.Answer == TimedOut
		}
	}
	switch {
	case last != Refused:
	case timedOut:
		s.verdict.Overtaken++
	default:
		s.breach(NoMeansNo, "a request that was refused, or never sent, became an order")
	}
}

// checkCalls works out from the shop's answers how the order must have ended.
func (s story) checkCalls() {
	row, want := s.row, ""
	for _, call := range s.Calls {
		switch {
		case call.Code == "order_expired" && want == "":
			want = "expired"
		case call.Code == "order_expired" && want == "expired":
		case call.Code != "":
			s.breach(OneEnding, "%s was refused with %s", call.Action, call.Code)
		case want == "expired":
			s.breach(OneEnding, "%s succeeded after the order had expired", call.Action)
		case call.Action == "cancel":
			want = "cancelled"
		case call.Action == "pay":
			if want = "paid"; row.PaymentRef != call.PaymentRef {
				s.breach(OneEnding, "the payment's reference is gone")
			}
		case row.Status == "expired" && row.ChangedAt.Before(call.PayBy):
			s.breach(OneEnding, "the order expired before its extended deadline")
		}
	}
	switch {
	case want != "" && row.Status != want:
		s.breach(OneEnding, "the shop was told %s, and the order is %s", want, row.Status)
	case want == "" && (row.Status == "paid" || row.Status == "cancelled"):
		s.breach(OneEnding, "the order is %s, which nobody asked for", row.Status)
	case row.Status == "expired" && (row.PayBy == nil || row.ChangedAt.Before(*row.PayBy)):
		s.breach(OneEnding, "the order expired before its deadline")
	case row.Status == "confirmed" && row.PayBy != nil:
		s.breach(NeverStranded, "the order was not paid, and never expired")
	}
}

func (a Answer) String() string {
	return [...]string{Accepted: "accepted", Refused: "refused", Unknown: "unknown", TimedOut: "timed out"}[a]
}
