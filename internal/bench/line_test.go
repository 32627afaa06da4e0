//go:build bench

package bench

import (
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

var linePlaces = flag.Int("line-places", 1_000_000, "the length of the line in BenchmarkFairLine")

// BenchmarkFairLine fills a line, has more shoppers join it, opens the sale, and has those shoppers ask for their positions.
func BenchmarkFairLine(b *testing.B) {
	f := fleettest.New(b, storetest.Own(b).Env)
	f.StartAll("admin", "ingest", "consumer")
	stock, redis := *linePlaces/100, f.Redis()
	created := f.Sale("line", fmt.Sprintf(`{"stock": %d, "admission": "fair", "starts_at": "2999-01-01T00:00:00Z"}`, stock))
	sample := fleettest.Insist(f.Shopper("line", "sample").AskToken)
	must(redis.ConfigSet(b.Context(), "slowlog-log-slower-than", "1000").Result())
	must(redis.ConfigSet(b.Context(), "slowlog-max-len", "20000").Result())
	must(redis.SlowLogReset(b.Context()).Result())
	used := func() float64 {
		return must(strconv.ParseFloat(redis.InfoMap(b.Context(), "memory").Item("Memory", "used_memory"), 64))
	}

	empty := used()
	fillLine(b, f, &created.Sale)
	atMost(b, "bytes/place", (used()-empty)/float64(*linePlaces), 200)

	crowds := make([][]request, rounds)
	for round := range crowds {
		for i := range *linePlaces / 20 {
			login := fleettest.Login(fmt.Sprint("shopper-", round, "-", i))
			crowds[round] = append(crowds[round], request{http.MethodPost, "/v1/sales/line/tokens", login, "{}"})
		}
	}
	asking := func() float64 {
		return ratio(b, f.Ingest, sample, `code="ok",route="tokens"`, func(round int) []request { return crowds[round] })
	}
	atLeast(b, "join/floor", asking(), 0.3)

	f.Must(http.MethodPatch, api.SalePath("line"), fmt.Sprintf(`{"starts_at": %q}`, time.Now().Format(time.RFC3339)), nil)
	called := fmt.Sprintf("%s:{line:%d}:called", f.Stores.Prefix, created.UID)
	storetest.Eventually(b, "the front is called", func() bool { return redis.ZCard(b.Context(), called).Val() == int64(stock) })
	atLeast(b, "position/floor", asking(), 0.4)

	longest := time.Millisecond
	for _, call := range must(redis.SlowLogGet(b.Context(), -1).Result()) {
		longest = max(longest, call.Duration)
	}
	atMost(b, "longest-call-ms", longest.Seconds()*1000, 10)
}

// fillLine joins in full batches through the gate, which is quicker than HTTP and the hardest case for Redis.
func fillLine(b *testing.B, f *fleettest.Fleet, s *sale.Sale) {
	g := must(gate.Open(f.Stores.RedisURL, f.Stores.Prefix, slog.New(slog.DiscardHandler)))
	defer g.Close()
	line := gate.Line{Sale: s, SaltKey: seal.NewKey([]byte("filler")), Now: time.Now(), MaxPlaces: sale.DefaultRules().MaxLine}
	var batches errgroup.Group
	batches.SetLimit(2)
	for first := 0; first < *linePlaces; first += gate.MaxAsks {
		batches.Go(func() error {
			asks := make([]*gate.Ask, min(gate.MaxAsks, *linePlaces-first))
			for i := range asks {
				name := strconv.Itoa(first + i)
				asks[i] = &gate.Ask{Entry: gate.Entry{Buyer: sale.Buyer{Shopper: name}, Challenge: name, Passed: true}}
			}
			_, err := g.Ask(b.Context(), line, asks)
			return err
		})
	}
	if err := batches.Wait(); err != nil {
		b.Fatal(err)
	}
	if size := must(g.LineSizes(b.Context(), []sale.Ref{s.Ref()}))[0]; size.Waiting < *linePlaces {
		b.Fatalf("only %d shoppers are in line", size.Waiting)
	}
}
