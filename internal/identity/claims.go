package identity

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"github.com/sluice/sluice/internal/sale"
)

// A shop whose clock runs ahead must not have its fresh logins refused.
const clockSkewSeconds = 60

// claims are the parts of a JWT that Sluice reads.
type claims struct {
	jwt.Claims // nil: the parser asks for these methods, and calls them only to validate

	subject, device, app, issuer, audience, expires, notBefore gjson.Result
}

// UnmarshalJSON matches names exactly. By struct tags, a shop's "Sub" claim would pass for "sub".
func (c *claims) UnmarshalJSON(payload []byte) error {
	for name, value := range gjson.ParseBytes(payload).ForEach {
		switch name.Str {
		case "sub":
			c.subject = value
		case "device":
			c.device = value
		case "azp":
			c.app = value
		case "iss":
			c.issuer = value
		case "aud":
			c.audience = value
		case "exp":
			c.expires = value
		case "nbf":
			c.notBefore = value
		}
	}
	return nil
}

// login checks the claims of a JWT whose signature is good.
func (c *claims) login(cfg *Config, kid string, now time.Time) (Login, error) {
	login := Login{Shopper: nameIn(c.subject), Device: nameIn(c.device), App: nameIn(c.app), TestOnly: kid == testKID}
	fromShop := !isOwn(kid)
	switch seconds := float64(now.Unix()); {
	case c.expires.Type != gjson.Number:
		return Login{}, refuse("needs an exp claim, in seconds since 1970")
	case c.expires.Num <= seconds:
		return Login{}, refuse("has expired")
	case c.notBefore.Type != gjson.Null && c.notBefore.Type != gjson.Number:
		return Login{}, refuse("has an nbf claim that is not in seconds since 1970")
	case c.notBefore.Num > seconds+clockSkewSeconds:
		return Login{}, refuse("is not valid yet")
	case login.Shopper == "":
		return Login{}, refuse("needs a sub claim that names the shopper, as text or a number")
	case fromShop && strings.HasPrefix(login.Shopper, guestPrefix):
		return Login{}, refuse("has a sub claim that starts with %q, which is kept for guests", guestPrefix)
	case fromShop && cfg.JWTIssuer != "" && c.issuer.Str != cfg.JWTIssuer:
		return Login{}, refuse("has the wrong iss claim")
	case fromShop && cfg.JWTAudience != "" && !holds(c.audience, cfg.JWTAudience):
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

// nameIn returns a string or a number as text, and "" for anything else.
// It copies, or else the cache would hold on to whole payloads.
func nameIn(claim gjson.Result) string {
	if claim.Type == gjson.Number {
		return strings.Clone(claim.Raw)
	}
	return strings.Clone(claim.Str)
}

// Meets reports whether each required claim has the given value, or is an array that holds it.
func (l Login) Meets(requires map[string]string) bool {
	if len(requires) == 0 {
		return true
	}
	_, rest, _ := strings.Cut(l.text, ".")
	segment, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(segment) // it was decoded once already, to be verified
	for name, want := range requires {
		if !holds(gjson.GetBytes(payload, gjson.Escape(name)), want) {
			return false
		}
	}
	return true
}

// holds compares strings, numbers and booleans by their text. Array wraps a lone value, and is empty for none.
func holds(claim gjson.Result, want string) bool {
	return slices.ContainsFunc(claim.Array(), func(item gjson.Result) bool {
		return item.Type != gjson.Null && item.Type != gjson.JSON && item.String() == want
	})
}
