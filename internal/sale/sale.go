// Package sale is Sluice's vocabulary: sales, intents, orders, tickets, rules and refusals. It does no I/O.
package sale

import "time"

// Ref names a sale. The UID is drawn at creation, so a sale that is deleted and made
// again under the same ID inherits no token, intent or event of the old one.
type Ref struct {
	ID  string `json:"sale"`
	UID int64  `json:"sale_uid"`
}

// Sale is a sale as the operator set it, plus what Sluice fixed when it was made.
type Sale struct {
	ID       string `json:"id"`
	UID      int64  `json:"uid"`
	Archived bool   `json:"archived"`
	// Opened stays true once shoppers could order, even if the sale is then rescheduled.
	Opened bool `json:"-"`
	// Revision rises with each change of the sale.
	Revision int64 `json:"-"`
	// Salt keys the hashes of devices and addresses. Unlike the secret, it never rotates.
	Salt []byte `json:"-"`
	Terms
}

// Terms are the parts of a sale that the operator sets.
type Terms struct {
	Title    string `json:"title"`
	Stock    int    `json:"stock"`
	Variants Units  `json:"variants,omitempty"`
	Price    int64  `json:"price"`
	Currency string `json:"currency"`

	StartsAt time.Time  `json:"starts_at"`
	EndsAt   *time.Time `json:"ends_at"`
	Paused   bool       `json:"paused"`

	LoginURL    string `json:"login_url"`
	CheckoutURL string `json:"checkout_url"`
	LogoURL     string `json:"logo_url"`
	Color       string `json:"color"`

	PerShopper int `json:"per_shopper"`
	PerDevice  int `json:"per_device"`
	PerIP      int `json:"per_ip"`
	// Requires lists the claims that a login must carry, each with its value.
	Requires map[string]string `json:"requires,omitempty"`

	Captcha      Captcha   `json:"captcha"`
	GateMultiple int       `json:"gate_multiple"`
	TokenTTL     Duration  `json:"token_ttl"`
	PayWithin    Duration  `json:"pay_within"`
	Admission    Admission `json:"admission"`
	Test         bool      `json:"test"`
}

// Captcha is the kind of challenge that a sale asks for.
type Captcha string

// The kinds of captcha.
const (
	CaptchaImage Captcha = "image"
	CaptchaPow   Captcha = "pow"
	CaptchaNone  Captcha = "none"
)

// Admission is how shoppers get to the gate.
type Admission string

// The kinds of admission.
const (
	FirstCome Admission = "first_come"
	Fair      Admission = "fair"
)

// State is what shoppers are told about a sale.
type State string

// The states of a sale.
const (
	StateUpcoming State = "upcoming"
	StateOpen     State = "open"
	StatePaused   State = "paused"
	StateSoldOut  State = "sold_out"
	StateEnded    State = "ended"
)

// DefaultTerms are the terms that a new sale's JSON is laid over.
func DefaultTerms() Terms {
	return Terms{
		PerShopper:   1,
		Captcha:      CaptchaImage,
		GateMultiple: 5,
		TokenTTL:     Duration(2 * time.Minute),
		Admission:    FirstCome,
	}
}

// Ref names the sale.
func (s *Sale) Ref() Ref { return Ref{ID: s.ID, UID: s.UID} }

// Units returns the stock by variant. A sale without variants has the one variant "".
func (t *Terms) Units() Units {
	if len(t.Variants) == 0 {
		return Units{"": t.Stock}
	}
	return t.Variants
}

// Schedule is the sale's state by the clock and the pause switch alone, whatever its stock.
func (s *Sale) Schedule(now time.Time) State {
	switch {
	case s.Archived || s.EndsAt != nil && !now.Before(*s.EndsAt):
		return StateEnded
	case s.Paused:
		return StatePaused
	case now.Before(s.StartsAt):
		return StateUpcoming
	default:
		return StateOpen
	}
}
