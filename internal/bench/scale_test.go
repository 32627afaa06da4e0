//go:build bench

package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// cost is what a whole sale took.
type cost struct {
	microsAnOrder float64
	peakMiB       map[string]float64
}

// BenchmarkScale sells ten times the usual size, between two sales of the usual size, since the machine's speed drifts.
func BenchmarkScale(b *testing.B) {
	var costs [3]cost
	for i, n := range []int{perRound, 10 * perRound, perRound} {
		if !b.Run(strconv.Itoa(n), func(b *testing.B) { costs[i] = sellWithBacklog(b, n) }) {
			return
		}
	}
	before, large, after := costs[0], costs[1], costs[2]
	b.Run("growth", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		atMost(b, "x-cost", 2*large.microsAnOrder/(before.microsAnOrder+after.microsAnOrder), 1.2)
		for name, peak := range large.peakMiB {
			atMost(b, "x-"+name+"-MiB", 2*peak/(before.peakMiB[name]+after.peakMiB[name]), 1.25)
		}
	})
}

// sellWithBacklog accepts n orders over HTTP on new stores, and only then drains them.
func sellWithBacklog(b *testing.B, n int) cost {
	f := fleettest.New(b, storetest.Own(b).Env)
	f.StartAll("admin", "ingest", "notifier")
	services := map[string]*fleettest.Service{"ingest": f.Ingest, "consumer": f.Start("consumer"), "notifier": f.Notifier}
	f.Rules(`{"drain_paused": true, "drain_rate": 0}`)
	f.Sale("drop", ample)
	d, empty := openDirect(b, f), redisInfo(b, f, "Memory", "used_memory")

	var took time.Duration
	redisSeconds := map[string]float64{}
	measure := func(step string, do func()) {
		before := redisCPU(b, f)
		do()
		redisSeconds[step] += redisCPU(b, f) - before
	}
	for range n / perRound {
		var requests []request
		measure("token", func() { requests = ordering(d, perRound) })
		measure("claim", func() { took += time.Duration(perRound / load(b, f.Ingest.URL, connections, requests) * 1e9) })
	}
	var sold int
	measure("apply", func() {
		start := time.Now()
		f.Rules(`{"drain_paused": false}`)
		for i := range n / perRound { // in steps, as each wait has a time limit
			storetest.Eventually(b, "the drain goes on", func() bool {
				return services["consumer"].Metric(`sluice_drained_total{status="confirmed"}`) >= float64(i*perRound)
			})
		}
		sold = f.AwaitDrained("drop").Sold
		took += time.Since(start)
	})
	if sold < n*99/100 {
		b.Fatalf("%d of %d orders were stored", sold, n)
	}

	c := cost{took.Seconds() * 1e6 / float64(sold), map[string]float64{}}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.microsAnOrder, "µs/order")
	for name, service := range services {
		c.peakMiB[name] = memoryMiB(b, service, "VmHWM")
		b.ReportMetric(c.peakMiB[name], name+"-MiB")
	}
	for step, seconds := range redisSeconds {
		b.ReportMetric(seconds*1e6/float64(sold), "redis-µs/"+step)
	}
	b.ReportMetric((redisInfo(b, f, "Memory", "used_memory")-empty)/float64(sold), "redis-B/order")
	b.ReportMetric(float64(f.Count(`SELECT pg_total_relation_size('orders')`))/float64(sold), "postgres-B/order")
	for _, topic := range []sale.Topic{sale.Intents, sale.Events} {
		b.ReportMetric(float64(d.bytesIn(topic))/float64(sold), fmt.Sprintf("%s-B/order", topic))
	}
	return c
}

func redisInfo(b *testing.B, f *fleettest.Fleet, section, field string) float64 {
	return must(strconv.ParseFloat(f.Redis().InfoMap(b.Context(), section).Item(section, field), 64))
}

func redisCPU(b *testing.B, f *fleettest.Fleet) (seconds float64) {
	return redisInfo(b, f, "CPU", "used_cpu_user") + redisInfo(b, f, "CPU", "used_cpu_sys")
}

// bytesIn adds up a topic's messages, without the broker's framing.
func (d *direct) bytesIn(topic sale.Topic) (n int) {
	if err := d.queue.Scan(d.b.Context(), topic, must(d.queue.Bounds(d.b.Context(), topic)), func(messages []queue.Message) error {
		for _, m := range messages {
			n += len(m.Value)
		}
		return nil
	}); err != nil {
		d.b.Fatal(err)
	}
	return n
}
