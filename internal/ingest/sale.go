package ingest

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/web"
)

// saleView is the same for every shopper, so that a CDN can share it.
type saleView struct {
	ID        string     `json:"id"`
	Title     string     `json:"title"`
	Price     int64      `json:"price"`
	Currency  string     `json:"currency"`
	State     sale.State `json:"state"`
	Remaining int        `json:"remaining"`
	Variants  sale.Units `json:"variants"`
	StartsAt  time.Time  `json:"starts_at"`
	EndsAt    *time.Time `json:"ends_at"`
	Now       time.Time  `json:"now"`

	Captcha    sale.Captcha   `json:"captcha"`
	Admission  sale.Admission `json:"admission"`
	LineEpoch  string         `json:"line_epoch,omitempty"`
	PerShopper int            `json:"per_shopper"`
	PerDevice  int            `json:"per_device"`
	PayWithin  int            `json:"pay_within_seconds"`

	LoginURL    string `json:"login_url,omitempty"`
	CheckoutURL string `json:"checkout_url,omitempty"`
	LogoURL     string `json:"logo_url,omitempty"`
	Color       string `json:"color,omitempty"`

	Mode    sale.Mode `json:"mode"`
	Message string    `json:"message,omitempty"`
	Guests  bool      `json:"guests"`
	Streams bool      `json:"streams"`
	Audio   bool      `json:"audio"`
}

var shareForASecond = []string{"public, max-age=1"}

// A crowd shares one encoding of a view, which is dear for a sale of many variants. Only its clock can be behind, by this much.
const viewClock = 10 * time.Millisecond

// moment is all that a view is made from.
type moment struct {
	sale  *catalog.Listing
	stock *catalog.Stock
	rules *sale.Rules
	state sale.State
	tick  int64
}

type encodedView struct {
	moment
	body []byte
}

// views holds the latest view of a few sales, each in the slot of its UID.
type views [64]atomic.Pointer[encodedView]

func (s *server) getSale(v *visit) error {
	if err := s.enter(v, sale.RouteSale, shed.Poll); err != nil {
		return err
	}
	now := time.Now()
	at := moment{v.sale, v.sale.Stock(), s.Catalog.Rules(), v.sale.State(now), now.UnixNano() / int64(viewClock)}
	slot := &s.views[v.sale.UID%int64(len(s.views))]
	view := slot.Load()
	if view == nil || view.moment != at {
		body, err := json.Marshal(s.viewOf(at, now))
		if err != nil {
			return err
		}
		view = &encodedView{at, body}
		slot.Store(view)
	}
	v.w.Header()["Cache-Control"] = shareForASecond
	return web.Encoded(v.w, http.StatusOK, view.body)
}

func (s *server) viewOf(at moment, now time.Time) *saleView {
	l, rules := at.sale, at.rules
	view := saleView{
		ID: l.ID, Title: l.Title, Price: l.Price, Currency: l.Currency, State: at.state,
		Variants: make(sale.Units, len(l.Variants)), StartsAt: l.StartsAt, EndsAt: l.EndsAt, Now: now.UTC(),
		Captcha: l.Captcha, Admission: l.Admission, PerShopper: l.PerShopper, PerDevice: l.PerDevice,
		PayWithin: int(l.PayWithin.Std().Seconds()),
		LoginURL:  l.LoginURL, CheckoutURL: l.CheckoutURL, LogoURL: l.LogoURL, Color: l.Color,
		Mode: rules.Mode, Guests: s.identity.GuestsOn(), Streams: rules.StreamsEnabled, Audio: rules.AudioEnabled,
	}
	if rules.Mode != sale.ModeNormal {
		view.Message = rules.Message
	}
	if l.Admission == sale.Fair {
		view.LineEpoch = at.stock.Epoch
	}
	left := at.stock.Left
	switch {
	case l.Archived:
		left = nil
	case view.State == sale.StateOpen && rules.Mode == sale.ModeSoldOut:
		view.State, left = sale.StateSoldOut, nil
	case view.State == sale.StateOpen && rules.Mode == sale.ModeReadOnly:
		view.State = sale.StatePaused
	}
	view.Remaining = left.Total()
	for variant := range l.Variants {
		view.Variants[variant] = left[variant]
	}
	return &view
}
