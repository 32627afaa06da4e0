package ingest

import (
	"net/http"
	"time"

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

func (s *server) getSale(v *visit) error {
	if err := s.enter(v, sale.RouteSale, shed.Poll); err != nil {
		return err
	}
	l, rules, now := v.sale, s.Catalog.Rules(), time.Now()
	view := saleView{
		ID: l.ID, Title: l.Title, Price: l.Price, Currency: l.Currency, State: l.State(now),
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
		view.LineEpoch = l.Stock().Epoch
	}
	left := l.Stock().Left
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
	v.w.Header()["Cache-Control"] = shareForASecond
	return web.JSON(v.w, http.StatusOK, &view)
}
