package tracing

import (
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sluice/sluice/internal/sale"
)

// No test sends a span there.
const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318"

// start runs Start with these variables and no other of OpenTelemetry's.
func start(t *testing.T, variables ...string) (*Tracer, error) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	tracer, err := Start(t.Context(), "ingest", "one", "v1", slog.New(slog.DiscardHandler))
	t.Cleanup(tracer.Close)
	return tracer, err
}

func recording(sampler sdk.Sampler) (*Tracer, *tracetest.SpanRecorder) {
	recorder := tracetest.NewSpanRecorder()
	return newTracer(sampler, sdk.WithSpanProcessor(recorder)), recorder
}

// follow records every step of one order, each of which started at the same time.
func follow(t *Tracer, orders []sale.Order, header http.Header, at time.Time) {
	o := &orders[0]
	o.AcceptedAt, o.ChangedAt = at, at
	t.Claimed(header, &o.Intent, true)
	t.Written(&o.Intent, sale.Place{}, at, time.Now())
	t.Applied(orders)
	t.Posted(o, "wh", at, true)
}

func newOrder() []sale.Order {
	return []sale.Order{{Intent: sale.Intent{OrderID: uuid.Must(uuid.NewV7())}}}
}

func TestTracingIsOffUnlessAskedForAndThenAllocatesNothing(t *testing.T) {
	for _, variables := range [][]string{
		nil,
		{"OTEL_TRACES_SAMPLER=nonsense"},
		{endpoint, "OTEL_SDK_DISABLED= True"},
		{endpoint, "OTEL_TRACES_EXPORTER=none"},
	} {
		tracer, err := start(t, variables...)
		if tracer != nil || err != nil {
			t.Fatalf("%v: got %v, %v", variables, tracer, err)
		}
		orders, header := newOrder(), http.Header{}
		if n := testing.AllocsPerRun(100, func() { follow(tracer, orders, header, time.Now()) }); n != 0 {
			t.Fatalf("an order costs %v allocations", n)
		}
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for _, bad := range []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=127.0.0.1:4318",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
		"OTEL_TRACES_SAMPLER=sometimes",
		"OTEL_TRACES_SAMPLER_ARG=1%",
		"OTEL_TRACES_SAMPLER_ARG=10",
		"OTEL_TRACES_SAMPLER_ARG=NaN",
	} {
		name, _, _ := strings.Cut(bad, "=")
		if _, err := start(t, endpoint, "OTEL_TRACES_SAMPLER=traceidratio", bad); err == nil || !strings.HasPrefix(err.Error(), name+" must") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestAnOrderIsSampledWholeOrNotAtAllWhateverItsCallerAsks(t *testing.T) {
	const orders, spansOfEach = 2000, 5
	tracer, recorder := recording(sdk.TraceIDRatioBased(0.25))
	const callers = "0123456789abcdef0123456789abcdef"
	for range orders {
		follow(tracer, newOrder(), http.Header{"Traceparent": {"00-" + callers + "-0123456789abcdef-01"}}, time.Now())
	}
	traces := map[string]int{}
	for _, span := range recorder.Ended() {
		traces[span.SpanContext().TraceID().String()]++
	}
	inCallers := traces[callers]
	delete(traces, callers)
	// The bounds are ten standard deviations wide.
	if n := len(traces); n < 300 || n > 700 || inCallers != n {
		t.Fatalf("%d of %d orders were sampled, and the caller's trace got %d spans", n, orders, inCallers)
	}
	for id, n := range traces {
		if n != spansOfEach {
			t.Fatalf("trace %s has %d spans", id, n)
		}
	}
}

func TestAClockThatIsAheadMakesNoSpanEndBeforeItStarts(t *testing.T) {
	tracer, recorder := recording(sdk.AlwaysSample())
	follow(tracer, newOrder(), nil, time.Now().Add(time.Minute))
	if len(recorder.Ended()) == 0 {
		t.Fatal("there are no spans")
	}
	for _, span := range recorder.Ended() {
		if span.EndTime().Before(span.StartTime()) {
			t.Errorf("%q ends before it starts", span.Name())
		}
	}
}
