package sale

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The sizes that Sluice refuses to pass.
const (
	MaxStock       = 1_000_000_000
	MaxQuantity    = 10_000
	MaxVariants    = 1_000
	MaxPrice       = 1_000_000_000_000
	MaxNameBytes   = 255 // a shopper, device, application or payment reference
	maxVariantName = 64
	maxTitleBytes  = 500
	maxURLBytes    = 2_000
	maxRequires    = 16
)

var (
	idPattern       = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	currencyPattern = regexp.MustCompile(`^([A-Z]{3})?$`)
	colorPattern    = regexp.MustCompile(`^(#[0-9a-fA-F]{6})?$`)
)

// CheckID checks a name that goes into URLs, keys and metric labels.
func CheckID(field, id string) error {
	return need(idPattern.MatchString(id), field,
		"must be 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit")
}

// CheckText checks text that a user chose. What passes is safe in Postgres, in JSON and between tabs.
func CheckText(field, text string, maxBytes int) error {
	if len(text) > maxBytes {
		return Invalid(field, "must be at most %d bytes long", maxBytes)
	}
	return need(utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl),
		field, "must be UTF-8 without control characters")
}

// CheckURL checks an optional link that a browser or Sluice will follow.
func CheckURL(field, link string) error {
	if link == "" {
		return nil
	}
	u, err := url.Parse(link)
	return cmp.Or(
		CheckText(field, link, maxURLBytes),
		need(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "", field, "must be an http or https URL"),
	)
}

// CheckTime refuses a time that is surely a slip.
func CheckTime(field string, t time.Time) error {
	return need(t.Year() >= 2000 && t.Year() <= 9000, field, "must be between the years 2000 and 9000")
}

// Check returns a refusal that names the first bad field.
func (t *Terms) Check() error {
	return cmp.Or(
		CheckText("title", t.Title, maxTitleBytes),
		t.checkVariants(),
		Between("stock", t.Stock, 0, MaxStock),
		Between("price", t.Price, 0, MaxPrice),
		need(currencyPattern.MatchString(t.Currency), "currency", "must be an ISO 4217 code in capitals, such as EUR"),
		CheckURL("login_url", t.LoginURL),
		CheckURL("checkout_url", t.CheckoutURL),
		CheckURL("logo_url", t.LogoURL),
		need(colorPattern.MatchString(t.Color), "color", "must look like #1a73e8"),
		Between("per_shopper", t.PerShopper, 0, MaxStock),
		Between("per_device", t.PerDevice, 0, MaxStock),
		Between("per_ip", t.PerIP, 0, MaxStock),
		t.checkRequires(),
		OneOf("captcha", t.Captcha, CaptchaImage, CaptchaPow, CaptchaNone),
		Between("gate_multiple", t.GateMultiple, 1, 1_000_000),
		Between("token_ttl", t.TokenTTL, Duration(time.Second), Duration(24*time.Hour)),
		Between("pay_within", t.PayWithin, 0, Duration(30*24*time.Hour)),
		OneOf("admission", t.Admission, FirstCome, Fair),
	)
}

func (t *Terms) checkVariants() error {
	if len(t.Variants) > MaxVariants {
		return Invalid("variants", "must be at most %d", MaxVariants)
	}
	for name, stock := range t.Variants {
		if err := cmp.Or(
			need(name != "", "variants", "must each have a name"),
			CheckText("variants", name, maxVariantName),
			Between("variants."+name, stock, 0, MaxStock),
		); err != nil {
			return err
		}
	}
	return need(t.Stock == t.Units().Total(), "stock", "must be left out, or be the sum of the variants")
}

func (t *Terms) checkRequires() error {
	if len(t.Requires) > maxRequires {
		return Invalid("requires", "must name at most %d claims", maxRequires)
	}
	for claim, value := range t.Requires {
		if err := cmp.Or(CheckText("requires", claim, MaxNameBytes), CheckText("requires", value, MaxNameBytes)); err != nil {
			return err
		}
	}
	return nil
}

// Between checks that low ≤ value ≤ high.
func Between[T cmp.Ordered](field string, value, low, high T) error {
	if value < low || value > high {
		return Invalid(field, "must be between %v and %v", low, high)
	}
	return nil
}

// OneOf checks that value is among the allowed ones.
func OneOf[T ~string](field string, value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return Invalid(field, "must be one of %q", allowed)
	}
	return nil
}

func need(ok bool, field, rule string) error {
	if !ok {
		return Invalid(field, "%s", rule)
	}
	return nil
}
