package identity

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

const shopSecret = "the shop's secret, 32 bytes long"

var (
	oldKey, newKey = seal.NewKey([]byte("old secret")), seal.NewKey([]byte("new secret"))

	rsaKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })
	ecKey  = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	quiet  = slog.New(slog.DiscardHandler)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verifier(t testing.TB, cfg Config, keys ...*seal.Key) *Verifier {
	t.Helper()
	if keys == nil {
		keys = seal.Keys{oldKey}
	}
	v, err := New(t.Context(), cfg, keys, quiet)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// signed makes ann's login for an hour, with changes laid over it. A nil value removes a claim.
func signed(method jwt.SigningMethod, key any, kid string, changes jwt.MapClaims) string {
	all := jwt.MapClaims{"sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(method, all)
	if kid != "" {
		token.Header["kid"] = kid
	}
	return must(token.SignedString(key))
}

func shopLogin(changes jwt.MapClaims) string {
	return signed(jwt.SigningMethodHS256, []byte(shopSecret), "", changes)
}

func bearing(login string) *http.Request {
	return &http.Request{Header: http.Header{"Authorization": {"Bearer " + login}}}
}

func accepted(t *testing.T, v *Verifier, text string) Login {
	t.Helper()
	login, err := v.Login(bearing(text))
	if err != nil {
		t.Fatalf("refused: %v", err)
	}
	return login
}

func refused(t *testing.T, v *Verifier, text, detail string) {
	t.Helper()
	if login, err := v.Login(bearing(text)); sale.CodeOf(err) != sale.Unauthenticated || !strings.Contains(err.Error(), detail) {
		t.Errorf("got %+v, %v; want a refusal that says %q", login, err, detail)
	}
}

// provider is a shop's JWKS endpoint.
type provider struct {
	*httptest.Server
	handler atomic.Pointer[http.HandlerFunc]
	fetches atomic.Int32
}

func newProvider(t testing.TB, keys map[string]crypto.PublicKey) *provider {
	p := new(provider)
	p.publish(keys)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		(*p.handler.Load())(w, r)
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *provider) serve(handler http.HandlerFunc) { p.handler.Store(&handler) }

func (p *provider) publish(keys map[string]crypto.PublicKey) {
	var set jwkset.JWKSMarshal
	for kid, key := range keys {
		set.Keys = append(set.Keys, must(jwkset.NewJWKFromKey(key, jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: kid}})).Marshal())
	}
	p.serve(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(set) })
}
