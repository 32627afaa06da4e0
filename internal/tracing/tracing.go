// Package tracing follows an order through the services with OpenTelemetry.
//
// Nothing travels with the order. Each process derives the trace, its first span and whether it is sampled
// from the order's id, so a trace survives batching, the outbox, repair and replay.
package tracing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

const flushTimeout = 3 * time.Second

// Tracer records spans. A nil Tracer is switched off, and its methods do nothing.
type Tracer struct {
	provider *sdk.TracerProvider
	spans    trace.Tracer
	sampler  sdk.Sampler
}

// Start reads the OTEL_ variables, and returns nil unless they name an endpoint.
func Start(ctx context.Context, service, instance, version string, log *slog.Logger) (*Tracer, error) {
	if !enabled() {
		return nil, nil
	}
	sampler, err := readSampler()
	if err := cmp.Or(err, checkExporter()); err != nil {
		return nil, err
	}
	sometimes := &rate.Sometimes{Interval: 10 * time.Second}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		sometimes.Do(func() { log.Warn("cannot send traces", "error", err) })
	}))
	self, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "sluice-"+service),
		attribute.String("service.instance.id", instance),
		attribute.String("service.version", version),
	), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	// The batcher drops what does not fit in its queue, so a slow collector holds up no order.
	return newTracer(sampler, sdk.WithBatcher(exporter), sdk.WithResource(self)), nil
}

// newTracer keeps the sampler from the provider, since root asks it before any span is made.
func newTracer(sampler sdk.Sampler, options ...sdk.TracerProviderOption) *Tracer {
	provider := sdk.NewTracerProvider(append(options, sdk.WithSampler(sdk.AlwaysSample()), sdk.WithIDGenerator(ids{}))...)
	return &Tracer{provider, provider.Tracer("sluice"), sampler}
}

// Close sends the spans that are left, if the collector is quick.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// root names the first span of an order's trace, and reports whether the order is traced.
// The id is hashed because the sampler reads bits that are fixed in a UUID, and as text so that a shell can do the same.
func (t *Tracer) root(order uuid.UUID) (trace.SpanContext, bool) {
	if t == nil {
		return trace.SpanContext{}, false
	}
	sum := sha256.Sum256([]byte(order.String()))
	root := trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID(sum[:16]), SpanID: trace.SpanID(sum[16:24]), TraceFlags: trace.FlagsSampled, Remote: true,
	})
	return root, t.sampler.ShouldSample(sdk.SamplingParameters{ParentContext: context.Background(), TraceID: root.TraceID()}).Decision == sdk.RecordAndSample
}

// ids gives a root span the ids that its context holds under ids{}, and any other span a random one.
type ids struct{}

func (ids) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	root, _ := ctx.Value(ids{}).(trace.SpanContext)
	return root.TraceID(), root.SpanID()
}

func (ids) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	binary.BigEndian.PutUint64(id[:], rand.Uint64()|1) // 0 is no id
	return id
}
