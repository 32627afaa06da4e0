package ingest

import (
	"context"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/web"
)

type tokenRequest struct {
	CaptchaID     string `json:"captcha_id"`
	CaptchaAnswer string `json:"captcha_answer"`
}

type tokenReply struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// entry is one request on its way through a batch.
type entry struct {
	gate.Entry
	err error
}

func (s *server) postToken(v *visit) error {
	if err := s.arrive(v, sale.RouteTokens, shed.Token); err != nil {
		return err
	}
	var request tokenRequest
	if err := web.Decode(v.w, v.r, maxBodyBytes, &request); err != nil {
		return err
	}
	e := &entry{Entry: gate.Entry{Buyer: s.buyer(v), Token: seal.Token{Ticket: s.keys.NewTicket(v.sale.UID)}}}
	// Without an answer the request still goes to the gate, which hands a live token out again.
	if request.CaptchaID != "" || v.sale.Captcha == sale.CaptchaNone {
		attempt, err := s.captchas.Check(v.sale.Sale, v.login.Shopper, request.CaptchaID, request.CaptchaAnswer)
		if err != nil {
			return err
		}
		e.Challenge, e.ChallengeExpiry, e.Passed = attempt.ID, attempt.ExpiresAt, attempt.Passed
	}
	if v.sale.Admission == sale.Fair {
		return s.waitInLine(v, e.Entry)
	}
	switch {
	case !s.entries.Do(v.sale, e, s.Catalog.Rules().MaxQueue):
		return sale.Refuse(sale.Busy)
	case e.err != nil:
		return e.err
	case e.Refusal != "":
		return sale.Refuse(e.Refusal)
	}
	return s.sendToken(v, e.Token)
}

func (s *server) sendToken(v *visit, token seal.Token) error {
	s.tallies.add(v.sale, "tokens", "")
	return web.JSON(v.w, http.StatusCreated, &tokenReply{s.keys.SignToken(token, v.login.Shopper), token.ExpiresAt.UTC()})
}

// issue takes one sale's waiting requests through one script call.
func (s *server) issue(l *catalog.Listing, waiting []*entry) {
	entries := make([]*gate.Entry, len(waiting))
	for i, e := range waiting {
		entries[i] = &e.Entry
	}
	err := s.Gate.Issue(context.Background(), l.Sale, entries)
	for _, e := range waiting {
		e.err = err
	}
}
