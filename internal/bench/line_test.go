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

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/storetest"
)

var linePlaces = flag.Int("line-places", 1_000_000, "the length of the line in BenchmarkFairLine")

// Quicker calls are not logged, since the log would count as the line's memory.
const shortCall = 3 * time.Millisecond

// BenchmarkFairLine fills a line, has more shoppers join it, opens the sale, and has those shoppers ask for their positions.
func BenchmarkFairLine(b *testing.B) {
	f := fleettest.New(b, storetest.Own(b).Env)
	f.StartAll("admin", "ingest", "consumer")
	stock, redis := *linePlaces/100, f.Redis()
	created := f.Sale("line", fmt.Sprintf(`{"stock": %d, "admission": "fair", "starts_at": "2999-01-01T00:00:00Z"}`, stock))
	sample := fleettest.Insist(f.Shopper("line", "sample").AskToken)
	must(redis.ConfigSet(b.Context(), "slowlog-log-slower-than", strconv.FormatInt(shortCall.Microseconds(), 10)).Result())
	must(redis.ConfigSet(b.Context(), "slowlog-max-len", "100000").Result())
	// Redis times a call by the wall clock. Under wrk that includes the time in which others have its core.
	var longest, longestUnderWrk time.Duration
	timeCalls := func(most *time.Duration, during func()) {
		during()
		*most = max(*most, shortCall)
		for _, call := range must(redis.SlowLogGet(b.Context(), -1).Result()) {
			*most = max(*most, call.Duration)
		}
		must(redis.SlowLogReset(b.Context()).Result())
	}

	empty := redisInfo(b, f, "Memory", "used_memory")
	timeCalls(&longest, func() { askInFullBatches(b, f, &created.Sale, *linePlaces) })
	atMost(b, "bytes/place", (redisInfo(b, f, "Memory", "used_memory")-empty)/float64(*linePlaces), 200)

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
	timeCalls(&longestUnderWrk, func() { atLeast(b, "join/floor", asking(), 0.3) })

	timeCalls(&longest, func() {
		f.Must(http.MethodPatch, api.SalePath("line"), fmt.Sprintf(`{"starts_at": %q}`, time.Now().Format(time.RFC3339)), &created)
		called := fmt.Sprintf("%s:{line:%d}:called", f.Stores.Prefix, created.UID)
		storetest.Eventually(b, "the front is called", func() bool { return redis.ZCard(b.Context(), called).Val() == int64(stock) })
		askInFullBatches(b, f, &created.Sale, *linePlaces/4)
	})
	timeCalls(&longestUnderWrk, func() { atLeast(b, "position/floor", asking(), 0.4) })
	atMost(b, "longest-call-ms", longest.Seconds()*1000, 10)
	b.ReportMetric(longestUnderWrk.Seconds()*1000, "longest-under-wrk-ms")
}

// askInFullBatches has the same n shoppers ask each time. It goes through the gate, which is the hardest case for Redis.
func askInFullBatches(b *testing.B, f *fleettest.Fleet, s *sale.Sale, n int) {
	g := must(gate.Open(f.Stores.RedisURL, f.Stores.Prefix, slog.New(slog.DiscardHandler)))
	defer g.Close()
	line := gate.Line{Sale: s, SaltKey: seal.NewKey([]byte("filler")), Running: true, MaxPlaces: sale.DefaultRules().MaxLine}
	for first := 0; first < n; first += gate.MaxAsks {
		asks := make([]*gate.Ask, min(gate.MaxAsks, n-first))
		for i := range asks {
			name := strconv.Itoa(first + i)
			asks[i] = &gate.Ask{Entry: gate.Entry{Buyer: sale.Buyer{Shopper: name}, Challenge: name, Passed: true}}
			asks[i].Token.Ticket = fmt.Sprintf("%0*d", sale.TicketLength, first+i)
		}
		line.Now = time.Now()
		must(g.Ask(b.Context(), line, asks))
	}
	if size := must(g.LineSizes(b.Context(), []sale.Ref{s.Ref()}))[0]; size.Waiting < n {
		b.Fatalf("only %d shoppers are in line", size.Waiting)
	}
}
