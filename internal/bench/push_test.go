//go:build bench

package bench

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// BenchmarkOneOrder times one order on an idle system, from its POST to the confirmation on its stream.
func BenchmarkOneOrder(b *testing.B) {
	f := fleettest.Start(b)
	f.Sale("drop", ample)
	bare := bareRoundTrips(b, f)
	var orders, floors, ratios []float64
	for i := range 200 {
		shopper := f.Shopper("drop", fmt.Sprint("shopper-", i))
		token := shopper.Token()
		conn := must(net.Dial("tcp", strings.TrimPrefix(f.Notifier.URL, "http://")))
		time.Sleep(5 * time.Millisecond) // idle is the condition
		start := time.Now()
		fmt.Fprintf(conn, "GET /v1/tickets/%s/events HTTP/1.1\r\nHost: sluice\r\n\r\n", shopper.Order(token, 1, "").Ticket.Ticket)
		awaitPush(b, conn, sale.Confirmed)
		orders = append(orders, time.Since(start).Seconds()*1000)
		conn.Close()
		time.Sleep(5 * time.Millisecond)
		floors = append(floors, bare().Seconds()*1000)
		ratios = append(ratios, orders[i]/floors[i])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(orders), "ms")
	b.ReportMetric(median(floors), "bare-ms")
	atMost(b, "x-bare", median(ratios), 3)
}

func awaitPush(b *testing.B, conn net.Conn, status sale.Status) {
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if strings.Contains(lines.Text(), `"status":"`+string(status)+`"`) {
			return
		}
	}
	b.Fatalf("the stream ended before the order was %s", status)
}

// bareRoundTrips times the least that an order's way asks of the stores: a claim in Redis, a produce and a fetch,
// one committed insert, a produce and a fetch, and a write and a read in Redis.
func bareRoundTrips(b *testing.B, f *fleettest.Fleet) func() time.Duration {
	ctx, topic, message := context.Background(), f.Stores.Prefix+".bare", make([]byte, 300)
	client := &kafka.Client{Addr: kafka.TCP(f.Stores.KafkaBrokers...), Transport: &kafka.Transport{}}
	must(client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1}}}))
	f.DB().MustExec(`CREATE TABLE plain_orders (LIKE orders INCLUDING ALL)`)
	throughKafka := func() bool {
		res, err := client.Produce(ctx, &kafka.ProduceRequest{
			Topic: topic, RequiredAcks: kafka.RequireAll, Records: kafka.NewRecordReader(kafka.Record{Value: kafka.NewBytes(message)}),
		})
		if err != nil || res.Error != nil {
			return false
		}
		return must(client.Fetch(ctx, &kafka.FetchRequest{Topic: topic, Offset: res.BaseOffset, MinBytes: 1, MaxBytes: 1 << 16})).Error == nil
	}
	storetest.Eventually(b, "the topic takes messages", throughKafka)
	return func() time.Duration {
		start := time.Now()
		must(f.Redis().Set(ctx, f.Stores.Prefix+":bare", message, 0).Result())
		intent := throughKafka()
		f.DB().MustExec(`INSERT INTO plain_orders (id, sale_id, sale_uid, shopper_id, quantity, accepted_at, ticket)
			VALUES (gen_random_uuid(), 'drop', 1, random(), 1, now(), '')`)
		if !intent || !throughKafka() {
			b.Fatal("Kafka refused a message")
		}
		must(f.Redis().Set(ctx, f.Stores.Prefix+":bare", message, 0).Result())
		must(f.Redis().Get(ctx, f.Stores.Prefix+":bare").Result())
		return time.Since(start)
	}
}

// BenchmarkStreams holds 15,000 streams of queued orders, and then confirms them all.
func BenchmarkStreams(b *testing.B) {
	const streams = 15_000
	f := fleettest.Start(b)
	f.Rules(`{"drain_paused": true, "drain_rate": 0}`)
	f.Sale("drop", ample)
	tickets := openDirect(b, f).enqueue("drop", streams)
	f.AwaitRules()
	before, start := memoryMiB(b, f.Notifier, "VmRSS"), time.Now()
	conns := make([]net.Conn, streams)
	for i, ticket := range tickets {
		conns[i] = must(net.Dial("tcp", strings.TrimPrefix(f.Notifier.URL, "http://")))
		defer conns[i].Close()
		fmt.Fprintf(conns[i], "GET /v1/tickets/%s/events HTTP/1.1\r\nHost: sluice\r\n\r\n", ticket)
		awaitPush(b, conns[i], sale.Queued)
	}
	b.ReportMetric(streams/time.Since(start).Seconds(), "opened/s")
	start = time.Now()
	f.Rules(`{"drain_paused": false}`)
	for _, conn := range conns {
		awaitPush(b, conn, sale.Confirmed)
	}
	b.ReportMetric(time.Since(start).Seconds(), "s-to-confirm-all")
	b.ReportMetric(0, "ns/op")
	atMost(b, "KB/stream", (memoryMiB(b, f.Notifier, "VmHWM")-before)*(1<<20)/1000/streams, 40)
}
