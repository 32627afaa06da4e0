//go:build bench

package bench

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

const (
	perRound = 100_000
	// A sale that a benchmark cannot sell out, with tokens that outlast it.
	ample = `{"stock": 10000000, "price": 12900, "currency": "EUR", "token_ttl": "1h"}`
)

func askingForTokens(d *direct, n int) []request { return d.asNewShoppers(n, "/v1/sales/drop/tokens") }

func (d *direct) asNewShoppers(n int, path string) []request {
	requests := make([]request, n)
	for i := range requests {
		requests[i] = request{http.MethodPost, path, fleettest.Login(d.shopper()), "{}"}
	}
	return requests
}

// ordering has n new shoppers order from "drop", taking its variants in turn.
func ordering(d *direct, n int) []request {
	variants := slices.Collect(maps.Keys(must(d.ledger.Sale(d.b.Context(), "drop")).Units()))
	shoppers, tokens := d.tokens("drop", n)
	requests := make([]request, n)
	for i := range requests {
		body := must(json.Marshal(struct {
			Token   string `json:"token"`
			Variant string `json:"variant,omitempty"`
		}{tokens[i], variants[i%len(variants)]}))
		requests[i] = request{http.MethodPost, "/v1/sales/drop/orders", fleettest.Login(shoppers[i]), string(body)}
	}
	return requests
}

func BenchmarkSoldOutRefusals(b *testing.B) {
	f := fleettest.Start(b)
	f.Sale("drop", `{"stock": 1}`)
	f.Fill("drop", 1)
	late := f.Shopper("drop", "late")
	storetest.Eventually(b, "the sale is sold out", func() bool { return late.Do(http.MethodGet, "", "").State == sale.StateSoldOut })
	requests := askingForTokens(openDirect(b, f), perRound)
	atLeast(b, "of-floor", ratio(b, f.Ingest, late.AskToken(), `code="sold_out",route="tokens"`, func(int) []request { return requests }), 0.85)
}

func BenchmarkTokens(b *testing.B) {
	f := fleettest.Start(b)
	f.Sale("drop", ample)
	d := openDirect(b, f)
	atLeast(b, "of-floor", ratio(b, f.Ingest, f.Shopper("drop", "first").AskToken(), `code="ok",route="tokens"`,
		func(int) []request { return askingForTokens(d, perRound) }), 0.4)
}

// The consumer and the notifier work alongside, at the default drain rate.
func BenchmarkAcceptedOrders(b *testing.B) {
	f := fleettest.Start(b)
	f.Sale("drop", ample)
	d := openDirect(b, f)
	atLeast(b, "of-floor", ratio(b, f.Ingest, f.Shopper("drop", "first").Buy(1, ""), `code="ok",route="orders"`,
		func(int) []request { return ordering(d, perRound) }), 0.4)
	atMost(b, "ingest-MiB", memoryMiB(b, f.Ingest, "VmHWM"), 90)
	if accepted := must(d.gate.Counts(b.Context(), must(d.ledger.Sale(b.Context(), "drop")).Ref()))[0].Accepted; accepted < rounds*(perRound-2*connections) {
		b.Errorf("only %d orders were new", accepted)
	}
}

func BenchmarkTicketPolls(b *testing.B) {
	f := fleettest.Start(b)
	f.Sale("drop", ample)
	tickets := openDirect(b, f).enqueue("drop", perRound)
	requests := make([]request, len(tickets))
	for i, ticket := range tickets {
		requests[i] = request{method: http.MethodGet, path: "/v1/tickets/" + ticket}
	}
	atLeast(b, "of-floor", ratio(b, f.Ingest, f.Poll(tickets[perRound-1]), `code="ok",route="tickets"`, func(int) []request { return requests }), 0.6)
}
