package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/ledger"
)

// fakeAdmin answers with a handler, and ends its token as an env file with CRLF would.
func fakeAdmin(t *testing.T, handle http.HandlerFunc) remote {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return remote{Client: api.Client{URL: server.URL, Token: "token\r"}}
}

func TestDiscardTouchesOnlyTheOrdersThatItCounted(t *testing.T) {
	const until = `"until":"2027-03-01T10:00:00.000001Z"`
	for summary, want := range map[string]string{`{"total": 2, ` + until + `}`: `{` + until + `,"all":true}`, `{"total": 0}`: ""} {
		steps := make(chan []byte, 1)
		c := failedDiscard{resolution{All: true}}
		c.remote = fakeAdmin(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				body, _ := io.ReadAll(r.Body)
				steps <- body
			}
			_, _ = io.WriteString(w, summary)
		})
		if err := c.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		close(steps)
		if got := string(<-steps); got != want {
			t.Errorf("after counting %s it sent %q, want %q", summary, got, want)
		}
	}
}

func TestAnInterruptIsNotBlamedOnTheAddress(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	c := rulesShow{fakeAdmin(t, func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})}
	if err := c.Run(ctx); !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "SLUICE_ADMIN_URL") {
		t.Errorf("got %v", err)
	}
}

func TestAChangeShowsWhatWentAway(t *testing.T) {
	for _, c := range [][3]string{
		{`{"kind":"shopper","value":"ann"}`, `null`, `kind was "shopper", value was "ann"`},
		{`{"stock":3,"test":false,"requires":{"tier":"gold"}}`, `{"stock":4,"test":false}`, `stock: 3 → 4, requires was {"tier":"gold"}`},
	} {
		if got := difference(&ledger.Change{Before: []byte(c[0]), After: []byte(c[1])}); got != c[2] {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}
