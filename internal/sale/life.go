package sale

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// The changes that leave an order's status as it was.
const (
	Extended = "extended"
	Erased   = "erased"
)

// MaxExtension is how far ahead a deadline may be set.
const MaxExtension = 366 * 24 * time.Hour

// A Step is one thing that may happen to an order. It changes the order and raises its version,
// refuses, or does nothing because it has happened already. That makes each safe to repeat.
type Step func(o *Order, clock *PayClock) error

// PayClock is the database's time, with the spans in which expiry was paused.
type PayClock struct {
	Now    time.Time
	Pauses []Pause
}

// Pause is a span in which no order expires. One that is not over has no end.
type Pause struct {
	Began time.Time  `json:"began_at"`
	Ended *time.Time `json:"ended_at"`
}

func (c *PayClock) paused() bool {
	return len(c.Pauses) > 0 && c.Pauses[len(c.Pauses)-1].Ended == nil
}

// deadline is the order's pay_by plus the time that pauses took from it since it last changed.
func (c *PayClock) deadline(o *Order) time.Time {
	due := *o.PayBy
	for _, p := range c.Pauses {
		from, to := p.Began, c.Now
		if o.ChangedAt.After(from) {
			from = o.ChangedAt
		}
		if p.Ended != nil {
			to = *p.Ended
		}
		due = due.Add(max(0, to.Sub(from)))
	}
	return due
}

func (o *Order) awaitsPayment() bool { return o.Status == Confirmed && o.PayBy != nil }

// record notes a change. It gives lost time back as it moves ChangedAt, so none is given twice or never.
func (o *Order) record(status Status, change string, clock *PayClock) {
	if o.awaitsPayment() {
		o.PayBy = new(clock.deadline(o))
	}
	o.Status, o.Change, o.ChangedAt = status, change, clock.Now
	o.Version++
}

// Pay marks an order paid. It wins as long as the order holds its units, even a moment past the deadline.
func Pay(reference string) Step {
	return func(o *Order, clock *PayClock) error {
		switch {
		case o.Status == Confirmed:
			o.record(Paid, string(Paid), clock)
			o.PaymentRef = reference
		case o.Status != Paid:
			return o.refusal()
		case o.PaymentRef != reference && o.PaymentRef != o.erasedReference(reference):
			return Refuse(AlreadyPaid)
		}
		return nil
	}
}

// Extend moves an order's deadline to payBy, unless it is that late already.
func Extend(payBy time.Time) Step {
	return func(o *Order, clock *PayClock) error {
		if !o.Status.Sold() {
			return o.refusal()
		}
		// A paid order is left as it is: this may be a repeat of a call from before the payment.
		if o.awaitsPayment() && payBy.After(clock.deadline(o)) {
			o.record(Confirmed, Extended, clock)
			o.PayBy = &payBy
		}
		return nil
	}
}

// Cancel puts an order's units back on sale, whether it was paid or not.
func Cancel(o *Order, clock *PayClock) error {
	if o.Status.Sold() {
		o.record(Cancelled, string(Cancelled), clock)
	} else if o.Status != Cancelled {
		return o.refusal()
	}
	return nil
}

// KeepTime expires an order whose time is up, and extends one that lost time to a pause. During a pause it does neither.
func KeepTime(o *Order, clock *PayClock) error {
	if !o.awaitsPayment() || clock.paused() {
		return nil
	}
	if due := clock.deadline(o); !due.After(clock.Now) {
		o.record(Expired, string(Expired), clock)
	} else if due.After(*o.PayBy) {
		o.record(Confirmed, Extended, clock)
	}
	return nil
}

// Erase gives a shopper's order to a stand-in who is nobody.
func Erase(shopper, standIn string) Step {
	return func(o *Order, clock *PayClock) error {
		if o.Shopper != shopper {
			return nil
		}
		o.record(o.Status, Erased, clock)
		if o.Buyer = (Buyer{Shopper: standIn}); o.PaymentRef != "" {
			o.PaymentRef = o.erasedReference(o.PaymentRef)
		}
		return nil
	}
}

// erasedReference hides a payment's reference, yet lets Pay tell a repeat from a second payment.
func (o *Order) erasedReference(reference string) string {
	return fmt.Sprintf("erased-%.16x", sha256.Sum256([]byte(o.OrderID.String()+reference)))
}

// refusal tells the shop why the order's status rules a step out.
func (o *Order) refusal() error {
	switch o.Status {
	case Expired:
		return Refuse(OrderExpired)
	case Cancelled:
		return Refuse(OrderCancelled)
	case Rejected:
		return Refusef(Conflict, "The order was rejected. Refund any payment.")
	default:
		return Refusef(Conflict, "The order is %s. Wait until it is confirmed.", o.Status)
	}
}
