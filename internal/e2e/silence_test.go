package e2e

import (
	"log/slog"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestAClaimThatReachesRedisTooLateIsNotMade(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.Start("admin")
	s := f.Sale("drop", `{"stock": 3}`)
	redisURL, link := storetest.ProxyURL(t, f.Stores.RedisURL)
	g, err := gate.Open(redisURL, f.Stores.Prefix, slog.New(slog.DiscardHandler))
	succeeds(t, err)
	defer g.Close()
	claim := func(shopper string) error {
		_, err := g.Claim(t.Context(), &s.Sale, 10, []*gate.Claim{{Record: gate.Record{Order: unclaimedIntent(t, s, shopper).Queued()}}})
		return err
	}
	succeeds(t, claim("ann"))

	link.Freeze()
	if claim("bob") == nil {
		t.Fatal("a claim got through a frozen link")
	}
	time.Sleep(100 * time.Millisecond) // clear of the deadline's last millisecond
	link.Heal()
	succeeds(t, claim("cat"))
	counts, err := g.Counts(t.Context(), sale.Ref{ID: s.ID, UID: s.UID})
	succeeds(t, err)
	equal(t, "claims", counts[0].Queued, 2)
}

// lib/pq would wait for ever, whatever the context says.
func TestACallToASilentPostgresEnds(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	databaseURL, link := storetest.ProxyURL(t, f.Stores.DatabaseURL)
	l, err := ledger.Open(databaseURL, "test", slog.New(slog.DiscardHandler))
	succeeds(t, err)
	defer l.Close()
	succeeds(t, l.Check(t.Context()))

	link.DropReplies()
	answer := make(chan error, 1)
	go func() { answer <- l.Check(t.Context()) }()
	storetest.Eventually(t, "the call has ended", func() bool { return len(answer) > 0 })
	if <-answer == nil {
		t.Fatal("a call succeeded without a reply")
	}
	link.Heal()
	storetest.Eventually(t, "the pool works again", func() bool { return l.Check(t.Context()) == nil })
}
