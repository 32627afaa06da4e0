// Package captcha makes and checks challenges. It stores nothing: a challenge's id is signed, and its answer
// derives from the id and the secret. The gate sees to it that each challenge gets one attempt.
package captcha

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// Maker makes and checks challenges. It is safe for concurrent use.
type Maker struct{ keys seal.Keys }

// New returns a Maker. Any Maker with the same secret can check its challenges.
func New(keys seal.Keys) *Maker { return &Maker{keys: keys} }

// Challenge is what a shopper is asked to solve.
type Challenge struct {
	ID        string       `json:"id,omitempty"`
	Kind      sale.Captcha `json:"kind"`
	ExpiresAt time.Time    `json:"expires_at,omitzero"`
	// Image is a PNG of digits, as a data URL.
	Image string `json:"image,omitempty"`
	// Answer is the picture's digits, for rehearsals only.
	Answer string `json:"answer,omitempty"`
	*Work
}

// Attempt is an answer to a genuine challenge. Right or wrong, it must be spent.
type Attempt struct {
	// ID is the same for all answers to one challenge.
	ID        string
	ExpiresAt time.Time
	Passed    bool
}

// Draw makes a challenge of the sale's kind that only this shopper can use, in this sale.
// With reveal, a picture comes with its answer.
func (m *Maker) Draw(s *sale.Sale, shopper string, reveal bool) (Challenge, error) {
	if s.Captcha == sale.CaptchaNone {
		return Challenge{Kind: sale.CaptchaNone}, nil
	}
	p := m.newPuzzle(scopeOf(s, shopper))
	if s.Captcha == sale.CaptchaPow {
		return p.work(saleWork)
	}
	return p.picture(reveal), nil
}

// Check judges an answer. It refuses a challenge that is forged, expired, or made for another kind, shopper or sale.
// In a sale without a captcha every attempt passes, and has no ID to spend.
func (m *Maker) Check(s *sale.Sale, shopper, id, answer string) (Attempt, error) {
	if s.Captcha == sale.CaptchaNone {
		return Attempt{Passed: true}, nil
	}
	p, err := m.openPuzzle(scopeOf(s, shopper), id)
	if err != nil {
		return Attempt{}, err
	}
	want := p.digits()
	if s.Captcha == sale.CaptchaPow {
		want = strconv.FormatInt(p.number(saleWork), 10)
	}
	return Attempt{ID: p.name(), ExpiresAt: p.expiresAt, Passed: tidy(answer) == want}, nil
}

// tidy drops spaces, and turns the full-width digits of Chinese and Japanese keyboards into plain ones.
func tidy(answer string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return -1
		case '０' <= r && r <= '９':
			return r - '０' + '0'
		default:
			return r
		}
	}, answer)
}
