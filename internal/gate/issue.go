package gate

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

var issueScript = saleScript("issue")

// Entry is one request for a token.
type Entry struct {
	sale.Buyer
	// Challenge names the captcha that was answered, and is spent unless the gate is full. It may be empty.
	Challenge       string
	ChallengeExpiry time.Time
	Passed          bool
	// Token brings a fresh ticket. Afterwards it is the shopper's live token, unless there is a Refusal.
	Token   seal.Token
	Refusal sale.Code
}

// Issue decides the entries in one atomic step, and fills in each.
func (g *Gate) Issue(ctx context.Context, s *sale.Sale, entries []*Entry) error {
	now := time.Now()
	args := append(make([]any, 0, 7+7*len(entries)),
		now.UnixMilli(), now.Add(s.TokenTTL.Std()).UnixMilli(), s.GateMultiple, s.PerShopper, s.PerDevice, s.PerIP)
	for _, e := range entries {
		args = append(args, e.Shopper, e.Device, e.Address, e.Token.Ticket, e.Challenge, max(0, e.ChallengeExpiry.UnixMilli()), e.Passed)
	}
	results, err := g.run(ctx, issueScript, s.Ref(), args...)
	if err != nil {
		return err
	}
	for i, e := range entries {
		e.settle(results[i])
	}
	return nil
}

// settle reads a refusal's code, or {ticket and expiry}.
func (e *Entry) settle(result any) {
	if e.Refusal = sale.Code(text(result)); e.Refusal == "" {
		token := text(list(result)[0])
		e.Token = seal.Token{Ticket: token[:sale.TicketLength], ExpiresAt: time.UnixMilli(integer(token[sale.TicketLength:]))}
	}
}
