// Package e2e tests Sluice from outside: its programs as separate processes, on real stores.
package e2e

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func refused(t *testing.T, r fleettest.Reply, status int, code sale.Code) {
	t.Helper()
	if r.HTTP != status || r.Code != code {
		t.Fatalf("got %s, want %d %s", r, status, code)
	}
}

// awaitCode repeats a request until it is refused with the code, or until it succeeds if the code is "".
func awaitCode(t *testing.T, code sale.Code, try func() fleettest.Reply) (r fleettest.Reply) {
	t.Helper()
	storetest.Eventually(t, "the answer's code is '"+string(code)+"'", func() bool {
		r = try()
		return r.HTTP != 0 && r.Code == code
	})
	return r
}
