package identity

import (
	"crypto/rand"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/seal"
)

// Sluice signs two kinds of login itself. The kid header picks the key, and so the kind:
// no claim can turn one kind into another.
const (
	guestKID = "sluice-guest"
	testKID  = "sluice-test"

	guestPrefix = "sluice-guest:"
	guestTTL    = 7 * 24 * time.Hour
)

// Guest makes a login for a new shopper. It verifies only where guests are on.
func (v *Verifier) Guest() string {
	return sign(v.keys, guestKID, guestPrefix+rand.Text(), "", guestTTL)
}

// TestLogin makes a login for a rehearsal. It verifies everywhere, with TestOnly set.
func TestLogin(keys seal.Keys, shopper, device string, ttl time.Duration) string {
	return sign(keys, testKID, shopper, device, ttl)
}

func isOwn(kid string) bool { return kid == guestKID || kid == testKID }

func sign(keys seal.Keys, kid, shopper, device string, ttl time.Duration) string {
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, struct {
		jwt.RegisteredClaims
		Device string `json:"device,omitempty"`
	}{jwt.RegisteredClaims{Subject: shopper, ExpiresAt: jwt.NewNumericDate(time.Now().Add(ttl))}, device})
	token.Header["kid"] = kid
	text, err := token.SignedString(ownKey(keys[0], kid))
	if err != nil {
		panic(err) // HS256 takes any bytes as a key, and these claims always encode
	}
	return text
}

func ownKey(key *seal.Key, kid string) []byte {
	sum := key.Sum("login", kid)
	return sum[:]
}

func ownKeys(keys seal.Keys, kid string) jwt.VerificationKeySet {
	var set jwt.VerificationKeySet
	for _, key := range keys {
		set.Keys = append(set.Keys, ownKey(key, kid))
	}
	return set
}

// GuestsOn reports whether guests' logins verify.
func (v *Verifier) GuestsOn() bool { return v.cfg.Guests }
