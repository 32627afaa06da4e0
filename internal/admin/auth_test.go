package admin

import (
	"fmt"
	"strings"
	"testing"
)

func TestTokensAreCheckedAndMatchedWithoutTheirLineEnds(t *testing.T) {
	const one, two = "0123456789abcdef", "fedcba9876543210"
	for tokens, want := range map[Tokens]string{
		{Admin: one}:                         "<nil>",
		{Admin: one, Viewer: "\r"}:           "<nil>",
		{Shop: one}:                          "SLUICE_ADMIN_TOKEN must be at least 16",
		{Admin: one, Viewer: two[1:] + " "}:  "SLUICE_VIEWER_TOKEN must be at least 16",
		{Admin: one, Shop: one + "\r"}:       "must all differ",
		{Admin: one, Shop: two, Viewer: two}: "must all differ",
	} {
		if got := fmt.Sprint(tokens.Check()); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", tokens, got, want)
		}
	}
	tokens := Tokens{Admin: one + "\r", Shop: " " + two, Viewer: "\r"}
	for given, want := range map[string]role{one: admins, two: shops, "": 0, one[1:]: 0} {
		if got := tokens.role(given); got != want {
			t.Errorf("%q has the role %q, want %q", given, got, want)
		}
	}
}
