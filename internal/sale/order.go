package sale

import (
	"time"

	"github.com/google/uuid"
)

// Status is where an order stands:
//
//	queued ─▶ confirmed ─▶ paid | cancelled | expired        paid ─▶ cancelled
//	       ─▶ rejected
//	       ─▶ failed ─▶ queued (replayed) | rejected (discarded)
type Status string

// The statuses of an order.
const (
	Queued    Status = "queued"
	Confirmed Status = "confirmed"
	Paid      Status = "paid"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
	Rejected  Status = "rejected"
	Failed    Status = "failed"
)

// Holds reports whether an order in this status takes stock and allowance.
func (s Status) Holds() bool { return s == Queued || s == Failed || s.Sold() }

// Sold reports whether an order in this status counts as sold in Postgres.
func (s Status) Sold() bool { return s == Confirmed || s == Paid }

// Final reports whether nothing more is expected to happen to an order in this status.
func (s Status) Final() bool { return s == Cancelled || s == Expired || s == Rejected }

// Intent is an accepted wish to buy. Its stock is claimed at the gate; Postgres has yet to decide it.
type Intent struct {
	OrderID  uuid.UUID `json:"order_id" db:"id"`
	Ticket   string    `json:"ticket" db:"ticket"`
	Sale     string    `json:"sale" db:"sale_id"`
	SaleUID  int64     `json:"sale_uid" db:"sale_uid"`
	Variant  string    `json:"variant" db:"variant"`
	Quantity int       `json:"quantity" db:"quantity"`
	// The price is the one that the shopper saw, whatever happens to the sale during the wait.
	UnitPrice int64  `json:"unit_price" db:"unit_price"`
	Currency  string `json:"currency" db:"currency"`
	Buyer
	AcceptedAt time.Time `json:"accepted_at" db:"accepted_at"`
}

// Buyer is everyone whose purchase limit an order counts against. Device and Address
// are keyed hashes, and are empty unless the sale limits them.
type Buyer struct {
	Shopper string `json:"shopper_id" db:"shopper_id"`
	Device  string `json:"device_hash,omitempty" db:"device_hash"`
	Address string `json:"address_hash,omitempty" db:"address_hash"`
}

// Ref names the intent's sale.
func (i *Intent) Ref() Ref { return Ref{ID: i.Sale, UID: i.SaleUID} }

// Queued is the order's first state.
func (i *Intent) Queued() Order { return Order{Intent: *i, Status: Queued, Version: 1} }

// Order is the whole state of an intent. Each change raises Version, so the newer of two states is plain to see.
type Order struct {
	Intent
	Status  Status `json:"status" db:"status"`
	Version int    `json:"version" db:"version"`
	// Change is the last thing that happened: the status, or a change that left the status as it was.
	Change     string     `json:"change" db:"change"`
	ChangedAt  time.Time  `json:"changed_at" db:"changed_at"`
	Reason     string     `json:"reason,omitempty" db:"reason"`
	PayBy      *time.Time `json:"pay_by,omitempty" db:"pay_by"`
	PaymentRef string     `json:"payment_ref,omitempty" db:"payment_ref"`
}

// Discarded is the reason of an order that failed and that the operator then gave up.
const Discarded = "discarded"

// TicketLength is the length of every ticket.
const TicketLength = 48

// Ticket is what anyone who holds an order's ticket may see of it.
type Ticket struct {
	Ticket     string     `json:"ticket"`
	OrderID    uuid.UUID  `json:"order_id"`
	Sale       string     `json:"sale"`
	Variant    string     `json:"variant"`
	Quantity   int        `json:"quantity"`
	Status     Status     `json:"status"`
	Position   int        `json:"position,omitempty"`
	ETASeconds int        `json:"eta_seconds,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	PayBy      *time.Time `json:"pay_by,omitempty"`
}

// Public strips the order of everything personal.
func (o *Order) Public() Ticket {
	t := Ticket{
		Ticket: o.Ticket, OrderID: o.OrderID, Sale: o.Sale,
		Variant: o.Variant, Quantity: o.Quantity, Status: o.Status,
	}
	if o.Status == Rejected {
		t.Reason = o.Reason
	}
	if o.Status == Confirmed {
		t.PayBy = o.PayBy
	}
	return t
}

// StoredOutcome is what Postgres decided about one intent, and when by its own clock.
type StoredOutcome struct {
	OrderID   uuid.UUID `json:"order_id" db:"id"`
	Shopper   string    `json:"shopper_id" db:"shopper_id"`
	Variant   string    `json:"variant" db:"variant"`
	Quantity  int       `json:"quantity" db:"quantity"`
	Status    Status    `json:"status" db:"status"`
	Reason    string    `json:"reason,omitempty" db:"reason"`
	CreatedAt time.Time `json:"created_at" db:"created_at"`
}
