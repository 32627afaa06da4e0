package identity

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"hash"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/sale"
)

const maxLoginBytes = 8 << 10

// Login is a verified JWT.
type Login struct {
	Shopper string
	// Device and App are the device and azp claims, and may be empty.
	Device, App string
	// TestOnly marks a rehearsal's login, which must be kept out of all but test sales.
	TestOnly bool

	text string
}

// Login verifies the request's bearer token. Every error is an unauthenticated refusal.
func (v *Verifier) Login(r *http.Request) (Login, error) {
	scheme, text, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if text = strings.TrimSpace(text); text == "" || !strings.EqualFold(scheme, "Bearer") {
		return Login{}, sale.Refusef(sale.Unauthenticated, "log in, and send the login as Authorization: Bearer <JWT>")
	}
	if len(text) > maxLoginBytes {
		return Login{}, refuse("is longer than %d bytes", maxLoginBytes)
	}
	login, err := v.verify(text, time.Now())
	login.text = text
	return login, err
}

func (v *Verifier) verify(text string, now time.Time) (Login, error) {
	if c := (claims{}); v.signedAsBefore(text, &c) {
		return c.login(&v.cfg, "", now)
	}
	sum := sha256.Sum256([]byte(text))
	if login, ok := v.verified.get(sum, now); ok {
		return login, nil
	}
	var c claims
	token, err := v.parser.ParseWithClaims(text, &c, v.key)
	if err != nil {
		return Login{}, explain(err)
	}
	if method, ok := token.Method.(*jwt.SigningMethodHMAC); ok && !isOwn(kidOf(token)) {
		header, _, _ := strings.Cut(text, ".")
		v.last.Store(&knownHeader{header, sync.Pool{New: func() any { return hmac.New(method.Hash.New, []byte(v.cfg.JWTSecret)) }}})
	}
	login, err := c.login(&v.cfg, kidOf(token), now)
	if err == nil {
		v.verified.put(sum, login, c.expires.Num, now)
	}
	return login, err
}

// knownHeader is that of a login which the shop's secret has verified.
type knownHeader struct {
	header string
	macs   sync.Pool // keying an HMAC costs more than using it
}

func (h *knownHeader) signed(text string, signature []byte) bool {
	mac := h.macs.Get().(hash.Hash) //nolint:errcheck // the pool holds nothing else
	defer h.macs.Put(mac)
	mac.Reset()
	mac.Write([]byte(text))
	return hmac.Equal(mac.Sum(nil), signature)
}

// signedAsBefore reads a login that has the known header and the shop's signature. A shop's logins all have
// one header, and without decoding it they are too cheap to be worth a place in the cache.
func (v *Verifier) signedAsBefore(text string, c *claims) bool {
	header, rest, _ := strings.Cut(text, ".")
	encoded, signature, whole := strings.Cut(rest, ".")
	last := v.last.Load()
	if !whole || last == nil || last.header != header {
		return false
	}
	payload, badPayload := v.parser.DecodeSegment(encoded)
	mac, badSignature := v.parser.DecodeSegment(signature)
	return badPayload == nil && badSignature == nil &&
		last.signed(text[:len(header)+1+len(encoded)], mac) &&
		gjson.ValidBytes(payload) && c.UnmarshalJSON(payload) == nil
}

// key picks the one source of keys that may verify a token. Each source has its own
// algorithms, so a public key is never taken for a shared secret.
func (v *Verifier) key(token *jwt.Token) (any, error) {
	switch token.Method.(type) {
	case *jwt.SigningMethodHMAC:
		switch kid := kidOf(token); {
		case kid == testKID:
			return v.testKeys, nil
		case kid == guestKID && v.cfg.Guests:
			return v.guestKeys, nil
		case kid == guestKID:
			return nil, refuse("is a guest's, and guests are switched off")
		case v.cfg.JWTSecret != "":
			return v.shopSecret, nil
		}
	case *jwt.SigningMethodRSA, *jwt.SigningMethodRSAPSS, *jwt.SigningMethodECDSA, *jwt.SigningMethodEd25519:
		if v.jwks != nil && !isOwn(kidOf(token)) {
			return v.jwks.key(token)
		}
	}
	return nil, refuse("is signed with %s, which is not accepted here", token.Method.Alg())
}

func kidOf(token *jwt.Token) string {
	kid, _ := token.Header["kid"].(string) // a kid of another type is no kid
	return kid
}

// explain words the parser's error without quoting the login.
func explain(err error) error {
	if refusal, ok := errors.AsType[*sale.Refusal](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return refuse("is not a well-formed JWT")
	case errors.Is(err, jwt.ErrTokenUnverifiable):
		return refuse("is signed with an unknown key or algorithm")
	default:
		return refuse("has a wrong signature")
	}
}

func refuse(fault string, args ...any) error {
	return sale.Refusef(sale.Unauthenticated, "the login "+fault, args...)
}
