package captcha

import (
	"fmt"
	"strconv"

	altcha "github.com/altcha-org/altcha-lib-go"

	"github.com/sluice/sluice/internal/sale"
)

// The largest number that a proof of work hides. A solver tries half of them on average,
// which for a sale takes a quarter of a second at 100,000 hashes a second.
const (
	saleWork   = 50_000
	deviceWork = 6 * saleWork
)

var deviceScope = scope{kind: "device"}

// Work is a proof of work in ALTCHA's form: find the number from 0 to maxNumber
// for which the SHA-256 of salt + number is, in hex, the challenge.
type Work = altcha.Challenge

func (p puzzle) number(most int64) int64 { return int64(p.secret % uint64(most+1)) }

func (p puzzle) work(most int64) (Challenge, error) {
	work, err := altcha.CreateChallenge(altcha.ChallengeOptions{Salt: p.name(), Number: new(p.number(most)), MaxNumber: most})
	if err != nil {
		return Challenge{}, fmt.Errorf("make a proof of work: %w", err)
	}
	work.Signature = p.id // the id is what vouches for a challenge, and ALTCHA's widget hands this field back
	return Challenge{ID: p.id, Kind: sale.CaptchaPow, ExpiresAt: p.expiresAt, Work: &work}, nil
}

// Solve does a proof of work. For any other challenge it returns the revealed answer, if there is one.
func Solve(c Challenge) string {
	if c.Work == nil {
		return c.Answer
	}
	solution, err := altcha.SolveChallenge(c.Challenge, c.Salt, altcha.Algorithm(c.Algorithm), int(c.MaxNumber), 0, nil)
	if err != nil || solution == nil {
		return ""
	}
	return strconv.Itoa(solution.Number)
}

// DrawDevice makes the heavier proof of work that earns a client a device of its own.
func (m *Maker) DrawDevice() (Challenge, error) { return m.newPuzzle(deviceScope).work(deviceWork) }

// CheckDevice returns the device that a solution earns. Used again, a solution gives the same
// device, and a guess costs more than a hash, so no attempt needs to be remembered.
func (m *Maker) CheckDevice(id, answer string) (device string, err error) {
	p, err := m.openPuzzle(deviceScope, id)
	if err != nil {
		return "", err
	}
	if tidy(answer) != strconv.FormatInt(p.number(deviceWork), 10) {
		return "", sale.Refusef(sale.CaptchaFailed, "the answer to the proof of work is wrong")
	}
	return "own-" + p.name(), nil
}
