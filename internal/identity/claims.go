package identity

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/sale"
)

// A shop whose clock runs ahead must not have its fresh logins refused.
const clockSkewSeconds = 60

type claims struct {
	jwt.Claims `json:"-"` // nil: the parser asks for these methods, and calls them only to validate

	Subject   json.RawMessage `json:"sub"`
	Device    json.RawMessage `json:"device"`
	App       json.RawMessage `json:"azp"`
	Issuer    json.RawMessage `json:"iss"`
	Audience  json.RawMessage `json:"aud"`
	Expires   float64         `json:"exp"`
	NotBefore float64         `json:"nbf"`
}

func (c *claims) login(cfg *Config, kid string, now time.Time) (Login, error) {
	login := Login{Shopper: scalar(c.Subject), Device: scalar(c.Device), App: scalar(c.App), TestOnly: kid == testKID}
	fromShop := kid != testKID && kid != guestKID
	switch seconds := float64(now.Unix()); {
	case c.Expires == 0:
		return Login{}, refuse("has no exp claim")
	case c.Expires <= seconds:
		return Login{}, refuse("has expired")
	case c.NotBefore > seconds+clockSkewSeconds:
		return Login{}, refuse("is not valid yet")
	case login.Shopper == "":
		return Login{}, refuse("has no sub claim")
	case fromShop && strings.HasPrefix(login.Shopper, guestPrefix):
		return Login{}, refuse("has a sub claim that starts with %q, which is kept for guests", guestPrefix)
	case fromShop && cfg.JWTIssuer != "" && scalar(c.Issuer) != cfg.JWTIssuer:
		return Login{}, refuse("has the wrong iss claim")
	case fromShop && cfg.JWTAudience != "" && !holds(c.Audience, cfg.JWTAudience):
		return Login{}, refuse("has the wrong aud claim")
	}
	if err := cmp.Or(
		sale.CheckText("sub", login.Shopper, sale.MaxNameBytes),
		sale.CheckText("device", login.Device, sale.MaxNameBytes),
		sale.CheckText("azp", login.App, sale.MaxNameBytes),
	); err != nil {
		return Login{}, refuse("has a bad claim: %v", err)
	}
	return login, nil
}

// Meets reports whether each required claim has the given value, or is an array that holds it.
func (l Login) Meets(requires map[string]string) bool {
	if len(requires) == 0 {
		return true
	}
	_, rest, _ := strings.Cut(l.text, ".")
	segment, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(segment)
	var all map[string]json.RawMessage
	_ = json.Unmarshal(payload, &all)
	for name, want := range requires {
		if !holds(all[name], want) {
			return false
		}
	}
	return true
}

func holds(raw json.RawMessage, want string) bool {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) == nil {
		return slices.ContainsFunc(items, func(item json.RawMessage) bool { return scalar(item) == want })
	}
	return raw != nil && scalar(raw) == want
}

func scalar(raw json.RawMessage) (text string) {
	if len(raw) > 0 && !bytes.ContainsAny(raw[:1], `"{[n`) {
		return string(raw)
	}
	_ = json.Unmarshal(raw, &text)
	return text
}
