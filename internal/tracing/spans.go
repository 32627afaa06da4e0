package tracing

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/sluice/sluice/internal/sale"
)

// Each span is recorded once its work is done, and holds only what describe and its own function name.

const orderRoute = "/v1/sales/{sale}/orders"

// Claimed records the request that claimed an order's stock. No other request has a span, so a flood has none.
func (t *Tracer) Claimed(header http.Header, intent *sale.Intent, published bool) {
	root, sampled := t.root(intent.OrderID)
	if !sampled {
		return
	}
	// Only traceparent is read: tracestate and baggage are a stranger's text.
	fromCaller := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": header.Get("Traceparent")})
	caller := trace.SpanContextFromContext(fromCaller)
	if caller.IsSampled() {
		t.record(fromCaller, "claim order", intent, intent.AcceptedAt, "", trace.WithSpanKind(trace.SpanKindServer), trace.WithLinks(trace.Link{SpanContext: root}))
	}
	problem := ""
	if !published {
		problem = string(sale.OutcomeUnknown)
	}
	t.record(context.WithValue(context.Background(), ids{}, root), "POST "+orderRoute, intent, intent.AcceptedAt, problem,
		trace.WithSpanKind(trace.SpanKindServer), trace.WithLinks(trace.Link{SpanContext: caller}),
		trace.WithAttributes(attribute.String("http.request.method", http.MethodPost), attribute.String("http.route", orderRoute)))
}

// Written records an intent's wait in Kafka, from queued to taken, and its write to Postgres since.
func (t *Tracer) Written(intent *sale.Intent, from sale.Place, queued, taken time.Time) {
	root, sampled := t.root(intent.OrderID)
	if !sampled {
		return
	}
	ctx, wait := t.spans.Start(under(root), "wait in queue", describe(intent), startsAt(queued, taken), trace.WithSpanKind(trace.SpanKindConsumer),
		trace.WithAttributes(
			attribute.String("messaging.system", "kafka"),
			attribute.Int("sluice.partition", from.Partition),
			attribute.Int64("messaging.kafka.offset", from.Offset)))
	wait.End(trace.WithTimestamp(taken))
	t.record(ctx, "write order", intent, taken, "", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("db.system.name", "postgresql")))
}

// Applied records each change's way from Postgres through the outbox and Kafka to Redis, where shoppers see it.
func (t *Tracer) Applied(orders []sale.Order) {
	if t == nil {
		return
	}
	for i := range orders {
		o, problem := &orders[i], ""
		if o.Status == sale.Failed {
			problem = string(sale.Failed)
		}
		if root, sampled := t.root(o.OrderID); sampled {
			t.record(under(root), "apply event", &o.Intent, o.ChangedAt, problem, trace.WithSpanKind(trace.SpanKindConsumer), state(o))
		}
	}
}

// Posted records one request to a webhook.
func (t *Tracer) Posted(o *sale.Order, webhook string, start time.Time, delivered bool) {
	root, sampled := t.root(o.OrderID)
	if !sampled {
		return
	}
	problem := ""
	if !delivered {
		problem = "not delivered"
	}
	t.record(under(root), "post webhook", &o.Intent, start, problem, trace.WithSpanKind(trace.SpanKindClient), state(o),
		trace.WithAttributes(attribute.String("sluice.webhook", webhook)))
}

// record makes a span that ends now. A problem marks it as an error.
func (t *Tracer) record(ctx context.Context, name string, intent *sale.Intent, start time.Time, problem string, options ...trace.SpanStartOption) {
	_, span := t.spans.Start(ctx, name, append(options, describe(intent), startsAt(start, time.Now()))...)
	if problem != "" {
		span.SetStatus(codes.Error, problem)
	}
	span.End()
}

// startsAt keeps a start that another machine's clock gave from falling after the span's end.
func startsAt(start, end time.Time) trace.SpanStartOption {
	if start.After(end) {
		start = end
	}
	return trace.WithTimestamp(start)
}

func under(parent trace.SpanContext) context.Context {
	return trace.ContextWithSpanContext(context.Background(), parent)
}

func describe(intent *sale.Intent) trace.SpanStartOption {
	return trace.WithAttributes(attribute.String("sluice.order.id", intent.OrderID.String()), attribute.String("sluice.sale", intent.Sale))
}

func state(o *sale.Order) trace.SpanStartOption {
	return trace.WithAttributes(attribute.String("sluice.order.status", string(o.Status)), attribute.Int("sluice.order.version", o.Version))
}
