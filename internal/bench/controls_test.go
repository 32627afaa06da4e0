//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/storetest"
)

const (
	shortRound = 20_000
	// rulesArrive is the time in which a rule is promised to reach every process.
	rulesArrive = time.Second
)

// startDoor runs only what takes orders, so that the drain adds no noise to a comparison.
func startDoor(b *testing.B) (*fleettest.Fleet, *direct) {
	f := fleettest.New(b, storetest.New(b))
	f.StartAll("admin", "ingest")
	f.Sale("drop", ample)
	f.Shopper("drop", "first").MustBuy()
	b.ReportMetric(0, "ns/op")
	return f, openDirect(b, f)
}

// servedRate is load, counting only the requests of the route that were not refused.
func servedRate(b *testing.B, ingest *fleettest.Service, route string, clients int, requests []request) float64 {
	metric := `sluice_requests_total{code="ok",route="` + route + `"}`
	before := ingest.Metric(metric)
	rate := load(b, ingest.URL, clients, requests)
	return rate * min(1, (ingest.Metric(metric)-before)/float64(len(requests)-clients))
}

func BenchmarkFleetLimit(b *testing.B) {
	const rate, burst, span = 1000, 100, 3 * time.Second
	f, _ := startDoor(b)
	f.Rules(fmt.Sprintf(`{"limits": [{"name": "fleet", "route": "me", "scope": "fleet", "rate": %d, "burst": %d}]}`, rate, burst))
	ingests := f.StartAll("ingest", "ingest", "ingest")
	var passed, refused atomic.Int64
	var clients sync.WaitGroup
	start := time.Now()
	for i := range 24 {
		s := f.Shopper("drop", fmt.Sprint("s", i)).At(ingests[i%3])
		clients.Go(func() {
			for time.Since(start) < span {
				switch s.Do(http.MethodGet, "/me", "").HTTP {
				case http.StatusOK:
					passed.Add(1)
				case http.StatusTooManyRequests:
					refused.Add(1)
				}
			}
		})
	}
	clients.Wait()
	atLeast(b, "offered/limit", float64(passed.Load()+refused.Load())/(rate*span.Seconds()), 1.5)
	atMost(b, "off-by-%", 100*math.Abs(float64(passed.Load())/(burst+rate*span.Seconds())-1), 3)
}

// Each connection has buffers of its own, so flat memory means that it stops growing while the overload lasts.
func BenchmarkTenTimesTheClients(b *testing.B) {
	f, d := startDoor(b)
	var usual, crowded, memory []float64
	for range 3 {
		usual = append(usual, servedRate(b, f.Ingest, "orders", connections, ordering(d, shortRound)))
		crowded = append(crowded, servedRate(b, f.Ingest, "orders", 10*connections, ordering(d, 2*shortRound)))
		memory = append(memory, memoryMiB(b, f.Ingest, "VmHWM"))
	}
	b.ReportMetric(median(crowded), "orders/s")
	b.ReportMetric(memory[2], "ingest-MiB")
	atLeast(b, "of-peak", median(crowded)/median(usual), 0.70)
	atMost(b, "memory-growth", memory[2]/memory[0], 1.25)
}

// Two fleets take turns, so that neither a change of rule nor the machine's drift is measured.
func BenchmarkCostOfDefaultLimits(b *testing.B) {
	limited, limitedStores := startDoor(b)
	free, freeStores := startDoor(b)
	free.Rules(`{"limits_enabled": false}`)
	free.AwaitRules()
	var ratios []float64
	for range rounds {
		with, without := ordering(limitedStores, shortRound), ordering(freeStores, shortRound)
		ratios = append(ratios, servedRate(b, limited.Ingest, "orders", connections, with)/servedRate(b, free.Ingest, "orders", connections, without))
	}
	atMost(b, "cost-%", 100*(1-median(ratios)), 5)
}

// The floor is a list of one block, since any block makes ingest work out each request's device and address.
func BenchmarkAMillionBlocks(b *testing.B) {
	const blocks = 1_000_000
	long, d := startDoor(b)
	short, _ := startDoor(b)
	short.MustRun("block", "add", "address", "203.0.113.7")
	var file bytes.Buffer
	file.WriteString("kind,value\n")
	for i := range blocks / 4 {
		fmt.Fprintf(&file, "shopper,bot-%d\ndevice,farm-%[1]d\naddress,10.%d.%d.%d\naddress,2001:%x:%x::/%d\n",
			i, i>>16, i>>8&255, i&255, i>>16, i&0xffff, 48+i%8)
	}

	start, imported := time.Now(), make(chan error, 1)
	go func() {
		answer, err := long.Admin.Open(b.Context(), http.MethodPost, "/v1/blocks/import", &file)
		if err == nil {
			err = answer.Close()
		}
		imported <- err
	}()
	var slowest time.Duration
	for ; len(imported) == 0; time.Sleep(100 * time.Millisecond) {
		sent := time.Now()
		long.Rules(`{"drain_rate": 1000}`)
		slowest = max(slowest, time.Since(sent))
	}
	if err := <-imported; err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(time.Since(start).Seconds(), "import-s")
	atMost(b, "rule-change-s", slowest.Seconds(), rulesArrive.Seconds())
	start = time.Now()
	storetest.Eventually(b, "ingest has every block", func() bool { return long.Ingest.Metric("sluice_blocks") == blocks })
	b.ReportMetric(time.Since(start).Seconds(), "load-s")
	b.ReportMetric(memoryMiB(b, long.Ingest, "VmRSS")-memoryMiB(b, short.Ingest, "VmRSS"), "list-MiB")

	var ratios []float64
	for range rounds {
		requests := askingForTokens(d, shortRound/2)
		ratios = append(ratios, servedRate(b, long.Ingest, "tokens", connections, requests)/servedRate(b, short.Ingest, "tokens", connections, requests))
	}
	atLeast(b, "of-one-block", median(ratios), 0.9)

	start = time.Now()
	long.Must(http.MethodPost, "/v1/blocks", `{"kind": "shopper", "value": "one-more"}`, nil)
	storetest.Eventually(b, "ingest has one more", func() bool { return long.Ingest.Metric("sluice_blocks") == blocks+1 })
	atMost(b, "one-more-s", time.Since(start).Seconds(), rulesArrive.Seconds())
}
