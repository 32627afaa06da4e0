package identity

import (
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/seal"
)

func TestPublicKeysVerifyOnlyTheirOwnAlgorithms(t *testing.T) {
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	shop := newProvider(t, map[string]crypto.PublicKey{
		"rsa": rsaKey().Public(), "ec": ecKey.Public(), "ed": edKey.Public(), testKID: ecKey.Public(),
	})
	v := verifier(t, Config{JWKSURL: shop.URL})
	accepted(t, v, signed(jwt.SigningMethodRS256, rsaKey(), "rsa", nil))
	accepted(t, v, signed(jwt.SigningMethodPS256, rsaKey(), "", nil))
	accepted(t, v, signed(jwt.SigningMethodES256, ecKey, "ec", nil))
	accepted(t, v, signed(jwt.SigningMethodEdDSA, edKey, "ed", nil))
	refused(t, v, signed(jwt.SigningMethodES256, ecKey, "rsa", nil), "wrong signature")
	refused(t, v, signed(jwt.SigningMethodES256, ecKey, testKID, nil), "not accepted")
	refused(t, v, signed(jwt.SigningMethodHS256, x509.MarshalPKCS1PublicKey(&rsaKey().PublicKey), "rsa", nil), "not accepted")
}

func TestTheFirstFetchMustGiveKeys(t *testing.T) {
	shop := newProvider(t, nil)
	for want, handler := range map[string]http.HandlerFunc{
		"404":       http.NotFound,
		"decode":    func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"jwks_uri":  func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"issuer":"shop"}`) },
		"too large": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat(" ", 2<<20)) },
	} {
		shop.serve(handler)
		_, err := New(t.Context(), Config{JWKSURL: shop.URL}, seal.Keys{oldKey}, quiet)
		if err == nil || !strings.Contains(err.Error(), "SLUICE_JWKS_URL") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnUnknownKIDFetchesOnceAndHoldsUpNobody(t *testing.T) {
	shop := newProvider(t, map[string]crypto.PublicKey{"old": rsaKey().Public()})
	v := verifier(t, Config{JWKSURL: shop.URL})
	v.jwks.refetches.SetLimit(rate.Every(time.Hour)) // so that a slow machine earns no second fetch
	known, rotated := signed(jwt.SigningMethodRS256, rsaKey(), "old", nil), signed(jwt.SigningMethodES256, ecKey, "new", nil)

	shop.publish(map[string]crypto.PublicKey{"new": ecKey.Public()})
	answer, asked, release := *shop.handler.Load(), make(chan struct{}), make(chan struct{})
	shop.serve(func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		<-release
		answer(w, r)
	})
	first := make(chan error)
	go func() {
		_, err := v.Login(bearing(rotated))
		first <- err
	}()
	<-asked
	refused(t, v, signed(jwt.SigningMethodES256, ecKey, "stray", nil), "unknown key")
	_, err := v.Login(bearing(known))
	close(release)
	if rotatedErr := <-first; err != nil || rotatedErr != nil || shop.fetches.Load() != 2 {
		t.Errorf("known key: %v; new key: %v; %d fetches", err, rotatedErr, shop.fetches.Load())
	}
}

func TestKeysOutlastAnOutageButNotTheirRemoval(t *testing.T) {
	shop := newProvider(t, map[string]crypto.PublicKey{"ec": ecKey.Public()})
	shop.Config.SetKeepAlivesEnabled(false) // an idle connection would stop the bubble's clock
	synctest.Test(t, func(t *testing.T) {
		v := verifier(t, Config{JWKSURL: shop.URL})
		text := signed(jwt.SigningMethodES256, ecKey, "ec", nil)

		shop.serve(http.NotFound)
		time.Sleep(10*time.Minute + time.Second)
		accepted(t, v, text)

		shop.publish(map[string]crypto.PublicKey{"rsa": rsaKey().Public()})
		time.Sleep(75 * time.Second)
		refused(t, v, text, "unknown key")
	})
}
