package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// collector is an OTLP receiver.
type collector struct {
	*httptest.Server
	mu    sync.Mutex
	raw   strings.Builder
	spans []span
}

type span struct {
	*otlp.Span
	service string
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender was killed
		}
		var data otlp.TracesData // on the wire, the same as an export request
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s got no traces: %v", r.URL.Path, err)
		}
		c.keep(body, &data)
	}))
	t.Cleanup(c.Close)
	return c
}

func (c *collector) keep(body []byte, data *otlp.TracesData) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw.Write(body)
	for _, sender := range data.GetResourceSpans() {
		var service string
		for _, attribute := range sender.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range sender.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, span{s, service})
			}
		}
	}
}

// received returns all that was sent, and the spans by the id of their trace and by name.
func (c *collector) received() (raw string, traces map[string]map[string]span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	traces = map[string]map[string]span{}
	for _, s := range c.spans {
		id := hex.EncodeToString(s.GetTraceId())
		if traces[id] == nil {
			traces[id] = map[string]span{}
		}
		traces[id][s.GetName()] = s
	}
	return c.raw.String(), traces
}

// traceOf works out an order's trace as docs/monitoring.md says.
func traceOf(order sale.Ticket) string {
	sum := sha256.Sum256([]byte(order.OrderID.String()))
	return hex.EncodeToString(sum[:])[:32]
}

func TestOneTraceFollowsAnOrderThroughEveryService(t *testing.T) {
	t.Parallel()
	const callers, collectorKey = "0123456789abcdef0123456789abcdef", "a-test-secret-of-the-collector"
	c := newCollector(t)
	// So long a delay leaves every span to the flush at the stop.
	f := fleettest.New(t, storetest.New(t), "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL, "OTEL_EXPORTER_OTLP_HEADERS=key="+collectorKey,
		"OTEL_BSP_SCHEDULE_DELAY=600000")
	services := f.StartAll("admin", "ingest", "consumer", "notifier")
	addShopTrigger(f, refuseSuspects)
	f.Sale("drop", `{"stock": 2}`)
	shop := f.Endpoint(`"rate": 0`, nil)

	ann := f.Shopper("drop", "ann-the-shopper")
	ann.Header.Set("Traceparent", "00-"+callers+"-0123456789abcdef-01")
	ann.Header.Set("Tracestate", "note=a-strangers-text")
	ann.Header.Set("Baggage", "note=a-strangers-text")
	token := ann.Token()
	order := fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket
	broken := buyAs(f, "drop", "suspect", 1)[0]
	equal(t, "a repeat", ann.Order(token, 1, "").HTTP, http.StatusAccepted)
	refused(t, ann.Order("forged", 1, ""), http.StatusForbidden, sale.TokenInvalid)
	shop.Await(2)
	storetest.Eventually(t, "the notifier is done", func() bool { return f.Status().EventsBacklog == 0 })
	for _, s := range services {
		succeeds(t, s.Stop())
	}

	raw, traces := c.received()
	equal(t, "traces: two orders', and the caller's", len(traces), 3)
	const request = "POST /v1/sales/{sale}/orders"
	trace := traces[traceOf(order)]
	equal(t, "requests with a span", strings.Count(raw, request), 2)
	equal(t, "steps", len(trace), 5)
	for _, want := range []struct{ name, service, parent string }{
		{request, "sluice-ingest", ""},
		{"wait in queue", "sluice-consumer", request},
		{"write order", "sluice-consumer", "wait in queue"},
		{"apply event", "sluice-notifier", request},
		{"post webhook", "sluice-notifier", request},
	} {
		s := trace[want.name]
		equal(t, "the service of "+want.name, s.service, want.service)
		equal(t, "the parent of "+want.name, string(s.GetParentSpanId()), string(trace[want.parent].GetSpanId()))
		equal(t, "the status of "+want.name, s.GetStatus().GetCode(), otlp.Status_STATUS_CODE_UNSET)
		mentions(t, s.String(), order.OrderID.String())
	}
	equal(t, "a failed order", traces[traceOf(broken)]["apply event"].GetStatus().GetCode(), otlp.Status_STATUS_CODE_ERROR)
	equal(t, "the link to the caller", hex.EncodeToString(trace[request].GetLinks()[0].GetTraceId()), callers)
	equal(t, "the link from the caller", hex.EncodeToString(traces[callers]["claim order"].GetLinks()[0].GetTraceId()), traceOf(order))

	for _, private := range []string{
		order.Ticket, broken.Ticket, token, ann.Name, "suspect", "eyJ", "a-test-", "a-strangers-text", "fraud check", shop.Secret, "/hook",
	} {
		if strings.Contains(raw, private) {
			t.Errorf("a span holds %q", private)
		}
	}
}

func TestADeadCollectorHarmsNoOrderAndNoStop(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(*storetest.Link){"cut": (*storetest.Link).Cut, "frozen": (*storetest.Link).Freeze} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := storetest.Proxy(t, newCollector(t).Listener.Addr().String())
			harm(link)
			// The orders overflow this queue, and no export gives up while the test runs.
			f := fleettest.New(t, storetest.New(t), "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+link.Addr, "OTEL_BSP_MAX_QUEUE_SIZE=8",
				"OTEL_BSP_MAX_EXPORT_BATCH_SIZE=8", "OTEL_BSP_EXPORT_TIMEOUT=600000", "OTEL_EXPORTER_OTLP_TIMEOUT=600000")
			f.Start("admin")
			senders := f.StartAll("ingest", "consumer", "notifier")
			f.Sale("drop", `{"stock": 100}`)
			awaitTickets(f, sale.Confirmed, f.Fill("drop", 100))
			f.Audit("drop")
			var stops sync.WaitGroup
			for _, s := range senders {
				stops.Go(func() {
					if err := s.Stop(); err != nil || !strings.Contains(s.Output(), "cannot send traces") {
						t.Errorf("a process did not stop cleanly with a warning: %v", err)
					}
				})
			}
			stops.Wait()
		})
	}
}
