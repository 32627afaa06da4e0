//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
)

const (
	connections  = 256
	floorAddress = "BENCH_FLOOR_ADDRESS"
	floorBytes   = "BENCH_FLOOR_BYTES"
)

// request is one HTTP request. login and body may be empty.
type request struct{ method, path, login, body string }

// load sends each request once through `wrk -t1`, and returns the replies a second.
// wrk does not read the replies, so check what they were by the server's metrics. The last few may be cut off.
func load(b *testing.B, url string, connections int, requests []request) float64 {
	b.Helper()
	var raw bytes.Buffer
	for _, r := range requests {
		fmt.Fprintf(&raw, "%s %s HTTP/1.1\r\nHost: sluice\r\n", r.method, r.path)
		if r.login != "" {
			fmt.Fprintf(&raw, "Authorization: Bearer %s\r\n", r.login)
		}
		if r.body != "" {
			fmt.Fprintf(&raw, "Content-Type: application/json\r\nContent-Length: %d\r\n", len(r.body))
		}
		fmt.Fprintf(&raw, "\r\n%s\x00", r.body)
	}
	file := filepath.Join(b.TempDir(), "requests")
	if err := os.WriteFile(file, raw.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	defer os.Remove(file)
	n := strconv.Itoa(connections)
	out, err := exec.CommandContext(b.Context(), "wrk", "-t1", "-c"+n, "-d120s", "--timeout", "30s", "-s", "wrk.lua", url, "--", file, n).CombinedOutput()
	_, rate, found := strings.Cut(string(out), "rate ")
	if err != nil || !found {
		b.Fatalf("wrk (install it with your package manager): %v\n%s", err, out)
	}
	return must(strconv.ParseFloat(strings.TrimSpace(rate), 64))
}

// floor starts a bare net/http handler that reads a request and sends as many bytes as the sample had. It returns its URL.
func floor(b *testing.B, sample fleettest.Reply) string {
	b.Helper()
	size := len(sample.Body)
	for name, values := range sample.Header {
		if name != "Date" && name != "Content-Length" && name != "Content-Type" {
			size += len(name+values[0]) + len(": \r\n")
		}
	}
	address := local.Loopback(local.FreePort())
	process, err := local.StartProcess(b.Context(), local.Command{
		Name: "floor", Path: must(os.Executable()), Log: filepath.Join(b.TempDir(), "floor.log"), Ready: "listening",
		Env: []string{floorAddress + "=" + address, floorBytes + "=" + strconv.Itoa(size)},
	})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = process.Kill() })
	return "http://" + address
}

func serveFloor() {
	reply, contentType := bytes.Repeat([]byte("x"), must(strconv.Atoi(os.Getenv(floorBytes)))), []string{"application/json"}
	listener := must(net.Listen("tcp", os.Getenv(floorAddress)))
	log.Print("listening")
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header()["Content-Type"] = contentType
		_, _ = w.Write(reply)
	})))
}

// ratio sends each round's requests to the floor and then to ingest. It reports both rates and returns the median
// of their ratios. outcome is the labels that ingest must count them under, such as `code="ok",route="orders"`.
func ratio(b *testing.B, ingest *fleettest.Service, sample fleettest.Reply, outcome string, round func(int) []request) float64 {
	b.Helper()
	bare, metric := floor(b, sample), "sluice_requests_total{"+outcome+"}"
	var floors, rates, ratios []float64
	for i := range rounds {
		requests := round(i)
		floors = append(floors, load(b, bare, connections, requests))
		before := ingest.Metric(metric)
		rates = append(rates, load(b, ingest.URL, connections, requests))
		if got := int(ingest.Metric(metric) - before); got < len(requests)-2*connections {
			b.Fatalf("only %d of %d requests were answered as %s", got, len(requests), outcome)
		}
		ratios = append(ratios, rates[i]/floors[i])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(floors), "floor/s")
	b.ReportMetric(median(rates), "requests/s")
	return median(ratios)
}
