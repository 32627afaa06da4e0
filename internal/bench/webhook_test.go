//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// webhookFleet has a sale, and no notifier yet. publish puts n new events of it on the topic, and returns the last.
func webhookFleet(b *testing.B) (f *fleettest.Fleet, publish func(n int) []byte) {
	f = fleettest.New(b, storetest.New(b))
	f.Start("admin")
	f.Sale("drop", `{"stock": 1000000}`)
	uid := int64(f.Count(`SELECT uid FROM sales`))
	q := must(queue.Open(queue.Config{Brokers: f.Stores.KafkaBrokers}, f.Stores.Prefix, "bench", slog.New(slog.DiscardHandler)))
	b.Cleanup(q.Close)
	return f, func(n int) []byte {
		events := make([][]byte, n)
		for i := range events {
			id, now := uuid.New(), time.Now().UTC()
			intent := sale.Intent{
				OrderID: id, Ticket: strings.Repeat("A", 12) + id.String(), Sale: "drop", SaleUID: uid,
				Quantity: 1, Buyer: sale.Buyer{Shopper: id.String()}, AcceptedAt: now,
			}
			events[i] = (&sale.Order{Intent: intent, Status: sale.Confirmed, Version: 2, Change: "confirmed", ChangedAt: now}).Event()
		}
		for batch := range slices.Chunk(events, 100) {
			must(q.Publish(b.Context(), sale.Events, batch))
		}
		return events[n-1]
	}
}

// BenchmarkWebhookCaps kills the sending notifier of three while two capped endpoints catch up.
func BenchmarkWebhookCaps(b *testing.B) {
	f, publish := webhookFleet(b)
	notifiers := f.StartAll("notifier", "notifier", "notifier")
	capped := f.Endpoint(`"rate": 50`, nil)
	slow := f.Endpoint(`"rate": 200`, func(*fleettest.Post, http.Header) int {
		time.Sleep(200 * time.Millisecond)
		return http.StatusOK
	})
	const events = 800
	publish(events)
	slow.Await(events)
	posts := slow.Posts()
	atLeast(b, "slow-endpoint/s", float64(len(posts)-1)/posts[len(posts)-1].At.Sub(posts[0].At).Seconds(), 195)

	_ = f.WebhookLeader(notifiers).Kill()
	capped.Await(len(capped.Posts()) + 100)
	posts = capped.Posts()
	peak, from := 0, 0
	for i, post := range posts {
		for post.At.Sub(posts[from].At) >= time.Second {
			from++
		}
		peak = max(peak, i-from+1)
	}
	atMost(b, "peak-at-cap-50/s", float64(peak), 55)
}

const (
	webhookEvents = 20_000
	bareClientURL = "BENCH_CLIENT_URL"
)

// sendBare posts its standard input again and again, unsigned. Like the notifier, it is a process apart from the endpoint.
func sendBare() {
	const connections = 64
	body, client := must(io.ReadAll(os.Stdin)), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	fleettest.Crowd(webhookEvents, connections, func(int) (r fleettest.Reply) {
		must(client.Post(os.Getenv(bareClientURL), "application/json", bytes.NewReader(body))).Body.Close() //nolint:bodyclose // it is closed right here
		return r
	})
	os.Exit(0)
}

// BenchmarkWebhookUncapped sets the notifier against a bare client that posts one fixed body over as many connections.
func BenchmarkWebhookUncapped(b *testing.B) {
	const events = webhookEvents
	var got atomic.Int64
	marks := make(chan time.Time, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if n := got.Add(1); n == 1 || n == events {
			marks <- time.Now()
		}
	}))
	defer server.Close()
	measure := func(send func()) float64 {
		got.Store(0)
		send()
		storetest.Eventually(b, "the endpoint has every event", func() bool { return len(marks) == 2 })
		first := <-marks
		return events / (<-marks).Sub(first).Seconds()
	}

	// The notifier applies the events before it is told to send them, so that this measures webhooks alone.
	f, publish := webhookFleet(b)
	f.Start("notifier")
	body := publish(events)
	storetest.Eventually(b, "the events are applied", func() bool { return f.Status().EventsBacklog == 0 })

	var rates, ratios []float64
	for range rounds {
		bare := measure(func() {
			client := exec.CommandContext(b.Context(), must(os.Executable()))
			client.Env, client.Stdin = []string{bareClientURL + "=" + server.URL}, bytes.NewReader(body)
			must(client.Output())
		})
		id := fmt.Sprint("wh_", len(rates))
		rate := measure(func() {
			// With no offsets, an endpoint reads the topic from its start.
			f.DB().MustExec(`INSERT INTO webhooks (id, url, address, secret, rate, types, attempts, offsets)
				VALUES ($1, $2, $2, 'whsec_a2V5', 0, '{}', 10, '{}')`, id, server.URL)
		})
		f.Must(http.MethodDelete, api.WebhookPath(id), "", nil)
		rates, ratios = append(rates, rate), append(ratios, rate/bare)
	}
	b.ReportMetric(median(rates), "webhooks/s")
	atLeast(b, "of-bare-client", median(ratios), 0.5)
}
