package identity

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

func TestBadSettingsAreNamed(t *testing.T) {
	for _, c := range []struct {
		cfg  Config
		want string
	}{
		{Config{}, "SLUICE_JWT_SECRET"},
		{Config{JWTSecret: "short"}, "SLUICE_JWT_SECRET must be at least 16"},
		{Config{JWKSURL: "keys.json"}, "SLUICE_JWKS_URL"},
		{Config{Guests: true, TrustedProxies: []string{"10.0.0.0/33"}}, `SLUICE_TRUSTED_PROXIES: "10.0.0.0/33"`},
		{Config{Guests: true, TrustedProxies: []string{"nginx"}}, `SLUICE_TRUSTED_PROXIES: "nginx"`},
	} {
		if _, err := New(t.Context(), c.cfg, seal.Keys{oldKey}, quiet); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.cfg, err, c.want)
		}
	}
}

func TestGoodLogins(t *testing.T) {
	v := verifier(t, Config{JWTSecret: shopSecret})
	for _, c := range []struct {
		claims jwt.MapClaims
		want   Login
	}{
		{jwt.MapClaims{"device": "phone", "azp": "app"}, Login{Shopper: "ann", Device: "phone", App: "app"}},
		{jwt.MapClaims{"sub": uint64(1<<64 - 1), "device": 7}, Login{Shopper: "18446744073709551615", Device: "7"}},
		{jwt.MapClaims{"sub": `<"李">`}, Login{Shopper: `<"李">`}},
		{jwt.MapClaims{"ſub": "bob", "Device": "phone"}, Login{Shopper: "ann"}},
		{jwt.MapClaims{"device": map[string]string{"os": "iOS"}, "user": map[string]string{"sub": "bob"}}, Login{Shopper: "ann"}},
		{jwt.MapClaims{"nbf": time.Now().Unix() + 30, "exp": 1e30}, Login{Shopper: "ann"}},
		{jwt.MapClaims{"TestOnly": true, "kid": testKID}, Login{Shopper: "ann"}},
	} {
		c.want.text = shopLogin(c.claims)
		for range 2 { // the second answer comes from the cache
			if got := accepted(t, v, c.want.text); got != c.want {
				t.Errorf("%v: got %+v", c.claims, got)
			}
		}
	}
}

func TestBadLogins(t *testing.T) {
	v := verifier(t, Config{JWTSecret: shopSecret})
	for text, detail := range map[string]string{
		"":                    "Authorization: Bearer",
		"a.b.c":               "well-formed",
		shopLogin(nil) + ".x": "well-formed",
		shopLogin(nil)[:strings.LastIndex(shopLogin(nil), ".")+1]:                "wrong signature",
		signed(jwt.SigningMethodHS256, []byte("another secret"), "", nil):        "wrong signature",
		signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil): "signed with none",
		signed(jwt.SigningMethodES256, ecKey, "", nil):                           "signed with ES256",

		shopLogin(jwt.MapClaims{"exp": nil}):                           "exp claim",
		shopLogin(jwt.MapClaims{"exp": "tomorrow"}):                    "exp claim",
		shopLogin(jwt.MapClaims{"exp": time.Now().Unix() - 1}):         "expired",
		shopLogin(jwt.MapClaims{"nbf": time.Now().Unix() + 600}):       "not valid yet",
		shopLogin(jwt.MapClaims{"nbf": "tomorrow"}):                    "nbf claim",
		shopLogin(jwt.MapClaims{"sub": nil}):                           "sub claim",
		shopLogin(jwt.MapClaims{"sub": true}):                          "sub claim",
		shopLogin(jwt.MapClaims{"sub": "a\x00b"}):                      "sub must be UTF-8",
		shopLogin(jwt.MapClaims{"sub": json.RawMessage("\"a\xffb\"")}): "sub must be UTF-8",
		shopLogin(jwt.MapClaims{"device": "a\tb"}):                     "device must be UTF-8",
		shopLogin(jwt.MapClaims{"azp": strings.Repeat("a", 256)}):      "azp must be at most 255",
		shopLogin(jwt.MapClaims{"bio": strings.Repeat("a", 8000)}):     "longer than 8192",
	} {
		// Both before the shop's header is known, and after.
		refused(t, verifier(t, Config{JWTSecret: shopSecret}), text, detail)
		accepted(t, v, shopLogin(nil))
		refused(t, v, text, detail)
	}
}

func TestTheSchemeIsBearerInAnyCase(t *testing.T) {
	v := verifier(t, Config{JWTSecret: shopSecret})
	for prefix, want := range map[string]bool{"bearer ": true, "BEARER   ": true, "Basic ": false, "": false} {
		if _, err := v.Login(&http.Request{Header: http.Header{"Authorization": {prefix + shopLogin(nil)}}}); (err == nil) != want {
			t.Errorf("%q: got %v", prefix, err)
		}
	}
}

func TestIssuerAndAudienceBindOnlyTheShop(t *testing.T) {
	v := verifier(t, Config{JWTSecret: shopSecret, JWTIssuer: "shop", JWTAudience: "sluice", Guests: true})
	accepted(t, v, shopLogin(jwt.MapClaims{"iss": "shop", "aud": "sluice"}))
	accepted(t, v, shopLogin(jwt.MapClaims{"iss": "shop", "aud": []string{"mail", "sluice"}}))
	accepted(t, v, v.Guest())
	accepted(t, v, TestLogin(v.keys, "ann", "", time.Hour))
	refused(t, v, shopLogin(jwt.MapClaims{"aud": "sluice"}), "iss claim")
	refused(t, v, shopLogin(jwt.MapClaims{"iss": "other", "aud": "sluice"}), "iss claim")
	refused(t, v, shopLogin(jwt.MapClaims{"iss": "shop"}), "aud claim")
	refused(t, v, shopLogin(jwt.MapClaims{"iss": "shop", "aud": []string{"mail"}}), "aud claim")
}

func TestTheCacheHonoursExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := verifier(t, Config{JWTSecret: shopSecret})
		text := shopLogin(jwt.MapClaims{"exp": time.Now().Unix() + 2})
		accepted(t, v, text)
		time.Sleep(2 * time.Second)
		refused(t, v, text, "expired")
	})
}

func TestLoginsThatShareASlotStayApart(t *testing.T) {
	var c cache
	ann, bob, now := [sha256.Size]byte{31: 1}, [sha256.Size]byte{31: 2}, time.Now()
	c.put(ann, Login{Shopper: "ann"}, 1e30, now)
	if _, ok := c.get(ann, now); !ok {
		t.Error("ann is not remembered")
	}
	if login, ok := c.get(bob, now); ok {
		t.Errorf("bob got %+v", login)
	}
}

func TestGuests(t *testing.T) {
	v := verifier(t, Config{JWTSecret: shopSecret, Guests: true})
	text := v.Guest()
	guest := accepted(t, v, text)
	if guest.TestOnly || guest.Shopper == accepted(t, v, v.Guest()).Shopper {
		t.Errorf("got %+v, want an ordinary shopper like no other", guest)
	}
	accepted(t, verifier(t, Config{Guests: true}, newKey, oldKey), text)
	refused(t, verifier(t, Config{Guests: true}, newKey), text, "wrong signature")
	refused(t, verifier(t, Config{JWTSecret: shopSecret}), text, "guests are switched off")
	refused(t, v, shopLogin(jwt.MapClaims{"sub": guest.Shopper}), "kept for guests")
	refused(t, verifier(t, Config{Guests: true}), signed(jwt.SigningMethodHS256, []byte{}, "", nil), "signed with HS256")
}

func TestOnlyTheKeyMakesATestLogin(t *testing.T) {
	v := verifier(t, Config{JWTSecret: shopSecret, Guests: true}, newKey, oldKey)
	text := TestLogin(seal.Keys{oldKey}, "ann", "phone", time.Hour)
	if got := accepted(t, v, text); got != (Login{Shopper: "ann", Device: "phone", TestOnly: true, text: text}) {
		t.Errorf("got %+v", got)
	}
	refused(t, v, TestLogin(v.keys, "ann", "", -time.Second), "expired")
	refused(t, v, signed(jwt.SigningMethodHS256, []byte(shopSecret), testKID, nil), "wrong signature")
	for _, kid := range []string{"", guestKID} {
		refused(t, v, signed(jwt.SigningMethodHS256, ownKey(oldKey, testKID), kid, nil), "wrong signature")
	}
}

func TestMeets(t *testing.T) {
	login := accepted(t, verifier(t, Config{JWTSecret: shopSecret}), shopLogin(jwt.MapClaims{
		"tier": "gold", "verified": true, "level": 3, "groups": []any{"staff", 7, nil}, "https://shop.example/vip": false,
		"address": map[string]string{"country": "DE"}, "empty": map[string]string{},
	}))
	for _, c := range []struct {
		requires map[string]string
		want     bool
	}{
		{nil, true},
		{map[string]string{"tier": "gold", "verified": "true", "level": "3"}, true},
		{map[string]string{"groups": "staff"}, true},
		{map[string]string{"groups": "7"}, true},
		{map[string]string{"https://shop.example/vip": "false"}, true},
		{map[string]string{"tier": "gold", "level": "4"}, false},
		{map[string]string{"Tier": "gold"}, false},
		{map[string]string{"t*": "gold"}, false},
		{map[string]string{"groups": ""}, false},
		{map[string]string{"absent": ""}, false},
		{map[string]string{"empty": "{}"}, false},
		{map[string]string{"address.country": "DE"}, false},
	} {
		if got := login.Meets(c.requires); got != c.want {
			t.Errorf("%v: got %t", c.requires, got)
		}
	}
}

// FuzzClaims signs any payload as the shop would, and checks the outcome against encoding/json.
func FuzzClaims(f *testing.F) {
	for _, seed := range []string{`{"sub":"ann","exp":1e12}`, `{"s\u0075b":"\ud83d\ude00","exp":1e12}`, `{"sub":7,"exp":1e999}`, `null`, `["sub"]`} {
		f.Add(seed)
	}
	v, encode := verifier(f, Config{JWTSecret: shopSecret}), base64.RawURLEncoding.EncodeToString
	f.Fuzz(func(t *testing.T, payload string) {
		text := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(payload))
		login, err := v.Login(bearing(text + "." + encode(must(jwt.SigningMethodHS256.Sign(text, []byte(shopSecret))))))
		if err != nil {
			if sale.CodeOf(err) != sale.Unauthenticated {
				t.Fatalf("got %v, want a refusal", err)
			}
			return
		}
		var want jwt.MapClaims
		decoder := json.NewDecoder(strings.NewReader(payload))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || login.Shopper != fmt.Sprint(want["sub"]) {
			t.Fatalf("got %q, want %q (%v)", login.Shopper, want["sub"], err)
		}
	})
}
