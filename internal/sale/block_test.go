package sale

import "testing"

func TestCanonicalAddresses(t *testing.T) {
	const refused = ""
	for value, want := range map[string]string{
		"203.0.113.7":            "203.0.113.7",
		"203.0.113.7/32":         "203.0.113.7",
		"::ffff:203.0.113.7":     "203.0.113.7",
		"203.0.113.7/24":         "203.0.113.0/24",
		"::ffff:203.0.113.7/120": "203.0.113.0/24",
		"2001:DB8:0:1::5":        "2001:db8:0:1::/64",
		"2001:db8::5/128":        "2001:db8::/64",
		"2001:db8:1:2::/48":      "2001:db8:1::/48",
		"203.0.113":              refused,
		"203.0.113.007":          refused,
		"203.0.113.7/33":         refused,
		"::ffff:0.0.0.0/90":      refused,
		"0.0.0.0/0":              refused,
		"::/0":                   refused,
	} {
		b := Block{Kind: BlockAddress, Value: value}
		if err := b.Check(); (err != nil) != (want == refused) || err == nil && b.Canonical().Value != want {
			t.Errorf("%q: got %q, %v; want %q", value, b.Canonical().Value, err, want)
		}
	}
	if b := (Block{Kind: BlockShopper, Value: "203.0.113.7/24"}); b.Check() != nil || b.Canonical() != b {
		t.Error("a shopper's id must stay as it is")
	}
}
