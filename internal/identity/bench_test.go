package identity

import (
	"crypto"
	"crypto/sha256"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/golang-jwt/jwt/v5"
)

func BenchmarkLogin(b *testing.B) {
	shop := newProvider(b, map[string]crypto.PublicKey{"rsa": rsaKey().Public(), "ec": ecKey.Public()})
	v := verifier(b, Config{JWTSecret: shopSecret, JWKSURL: shop.URL})
	for _, c := range []struct{ name, login string }{
		{"HS256", shopLogin(nil)},
		{"RS256", signed(jwt.SigningMethodRS256, rsaKey(), "rsa", nil)},
		{"ES256", signed(jwt.SigningMethodES256, ecKey, "ec", nil)},
	} {
		r, slot := bearing(c.login), v.verified.slot(sha256.Sum256([]byte(c.login)))
		for _, sight := range []string{"first", "again"} {
			b.Run(c.name+"/"+sight, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if sight == "first" {
						slot.Store(nil)
					}
					must(v.Login(r))
				}
			})
		}
	}
}

func BenchmarkAddress(b *testing.B) {
	v := verifier(b, Config{Guests: true, TrustedProxies: []string{"192.0.2.0/24"}})
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set("X-Forwarded-For", "203.0.113.9")
	b.ReportAllocs()
	for b.Loop() {
		v.Address(r)
	}
}
