package captcha

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// An id is base64url(expiry, nonce, MAC). Its length leaves base64 no spare bits, so it has one spelling.
const (
	expiryBytes = 8
	nonceBytes  = 12
	bodyBytes   = expiryBytes + nonceBytes
	idBytes     = bodyBytes + 13
	idLength    = idBytes / 3 * 4

	lifetime = sale.ChallengeLife
)

var encoding = base64.RawURLEncoding

// scope is what a challenge is good for. The MAC covers it, but the id does not carry it.
type scope struct{ kind, saleUID, shopper string }

func scopeOf(s *sale.Sale, shopper string) scope {
	return scope{kind: string(s.Captcha), saleUID: strconv.FormatInt(s.UID, 10), shopper: shopper}
}

// puzzle is a challenge as the server sees it.
type puzzle struct {
	id        string
	nonce     [nonceBytes]byte
	expiresAt time.Time
	// secret is what the answer is made of.
	secret uint64
}

func (m *Maker) newPuzzle(s scope) puzzle {
	var raw [idBytes]byte
	binary.BigEndian.PutUint64(raw[:], uint64(time.Now().Add(lifetime).Unix()))
	rand.Read(raw[expiryBytes:bodyBytes])
	sum := m.keys.Sum("captcha", s.kind, s.saleUID, s.shopper, string(raw[:bodyBytes]))
	copy(raw[bodyBytes:], sum[:])
	return readPuzzle(m.keys[0], encoding.EncodeToString(raw[:]), raw)
}

func (m *Maker) openPuzzle(s scope, id string) (puzzle, error) {
	if id == "" {
		return puzzle{}, sale.Refusef(sale.CaptchaFailed, "the captcha's id is missing: ask for a captcha first")
	}
	var raw [idBytes]byte
	var signer *seal.Key
	if len(id) == idLength {
		if n, err := encoding.Decode(raw[:], []byte(id)); err == nil && n == idBytes {
			signer = m.keys.Signer(raw[bodyBytes:], "captcha", s.kind, s.saleUID, s.shopper, string(raw[:bodyBytes]))
		}
	}
	if signer == nil {
		return puzzle{}, sale.Refusef(sale.CaptchaFailed, "the captcha was not made for this request: ask for a new one")
	}
	p := readPuzzle(signer, id, raw)
	if !time.Now().Before(p.expiresAt) {
		return puzzle{}, sale.Refusef(sale.CaptchaFailed, "the captcha has expired: ask for a new one")
	}
	return p, nil
}

func readPuzzle(signer *seal.Key, id string, raw [idBytes]byte) puzzle {
	sum := signer.Sum("captcha answer", id)
	return puzzle{
		id:        id,
		nonce:     [nonceBytes]byte(raw[expiryBytes:]),
		expiresAt: time.Unix(int64(binary.BigEndian.Uint64(raw[:])), 0).UTC(),
		secret:    binary.BigEndian.Uint64(sum[:]),
	}
}

// name is a short name that no other puzzle has.
func (p puzzle) name() string { return encoding.EncodeToString(p.nonce[:]) }
