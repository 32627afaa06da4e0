package e2e

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
)

func TestLoginsByJWKSFollowTheShopsKeys(t *testing.T) {
	t.Parallel()
	keys := map[string]ed25519.PrivateKey{}
	for _, kid := range []string{"old", "new"} {
		_, keys[kid], _ = ed25519.GenerateKey(nil)
	}
	public := func(kid string) []byte { return keys[kid][ed25519.SeedSize:] }
	var published atomic.Pointer[string]
	published.Store(new("old"))
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		kid := *published.Load()
		fmt.Fprintf(w, `{"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": %q, "x": %q}]}`, kid, base64.RawURLEncoding.EncodeToString(public(kid)))
	}))
	defer shop.Close()
	f := fleettest.Start(t, "SLUICE_JWT_SECRET=", "SLUICE_JWKS_URL="+shop.URL, "SLUICE_JWT_ISSUER=shop", "SLUICE_JWT_AUDIENCE=sluice")
	f.Sale("drop", `{"stock": 5}`)

	login := func(kid string, method jwt.SigningMethod, key any, changes jwt.MapClaims) *fleettest.Shopper {
		claims := jwt.MapClaims{"sub": "ann-" + kid, "iss": "shop", "aud": []string{"mail", "sluice"}, "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		token := jwt.NewWithClaims(method, claims)
		token.Header["kid"] = kid
		signed, err := token.SignedString(key)
		equal(t, "signing", err, nil)
		s := f.Shopper("drop", "ann")
		s.Header.Set("Authorization", "Bearer "+signed)
		return s
	}
	ticket := login("old", jwt.SigningMethodEdDSA, keys["old"], nil).MustBuy()
	f.Await(ticket.Ticket, sale.Confirmed)
	equal(t, "the shopper", storedOrder(f, ticket.OrderID).Shopper, "ann-old")

	for what, s := range map[string]*fleettest.Shopper{
		"another issuer":             login("old", jwt.SigningMethodEdDSA, keys["old"], jwt.MapClaims{"iss": "other"}),
		"another audience":           login("old", jwt.SigningMethodEdDSA, keys["old"], jwt.MapClaims{"aud": "mail"}),
		"no expiry":                  login("old", jwt.SigningMethodEdDSA, keys["old"], jwt.MapClaims{"exp": nil}),
		"the wrong key":              login("old", jwt.SigningMethodEdDSA, keys["new"], nil),
		"the public key as a secret": login("old", jwt.SigningMethodHS256, public("old"), nil),
		"an empty secret":            login("old", jwt.SigningMethodHS256, []byte{}, nil),
		"no signature":               login("old", jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil),
	} {
		equal(t, what, s.AskToken().Code, sale.Unauthenticated)
	}

	published.Store(new("new"))
	f.Await(login("new", jwt.SigningMethodEdDSA, keys["new"], nil).MustBuy().Ticket, sale.Confirmed)
	refused(t, login("old", jwt.SigningMethodEdDSA, keys["old"], jwt.MapClaims{"sub": "bob"}).AskToken(), http.StatusUnauthorized, sale.Unauthenticated)
}
