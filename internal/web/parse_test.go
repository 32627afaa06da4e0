package web

import (
	"testing"

	"github.com/sluice/sluice/internal/sale"
)

func TestParseNamesWhatIsWrong(t *testing.T) {
	for body, want := range map[string]string{
		`[]`:                            "body must be an object",
		`{"stock": 1} {}`:               "body is not JSON: on line 1, invalid character '{' after top-level value",
		"{\n\"stock\":":                 "body is not JSON: on line 2, unexpected EOF",
		`{"stock": 1.5}`:                "stock must be a whole number",
		`{"variants": {"42": "many"}}`:  "variants.42 must be a whole number",
		`{"ends_at": "2027-03-01"}`:     "ends_at must be a time with a zone, such as 2027-03-01T10:00:00Z",
		`{"token_ttl": "soon"}`:         `token_ttl is not valid: "soon" is not a duration such as 500ms, 90s, 15m or 2h`,
		`{"limits": [{}, {"per": 60}]}`: `limits.1.per must be a duration such as "90s"`,
		`{"limits": [{"brust": 5}]}`:    "limits.0.brust is an unknown field",
	} {
		var into struct {
			sale.Terms
			sale.Rules
		}
		if err := Parse([]byte(body), &into); sale.CodeOf(err) != sale.InvalidRequest || err.Error() != want {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func FuzzParseRefusesOrAccepts(f *testing.F) {
	f.Add([]byte(`{"stock": 1, "variants": {"a": 1}, "ends_at": null, "token_ttl": "1s", "limits": [{"name": "x", "burst": 2}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var into struct {
			sale.Terms
			sale.Rules
		}
		if err := Parse(body, &into); err != nil && sale.CodeOf(err) != sale.InvalidRequest {
			t.Fatalf("%q: %v is no refusal", body, err)
		}
	})
}
