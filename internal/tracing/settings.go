package tracing

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// keyword reads a variable whose letter case does not count.
func keyword(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

// otlp reads an exporter's variable. The one for traces overrides the one for all signals.
func otlp(name string) string {
	return cmp.Or(keyword("OTEL_EXPORTER_OTLP_TRACES_"+name), keyword("OTEL_EXPORTER_OTLP_"+name))
}

func enabled() bool {
	return otlp("ENDPOINT") != "" && keyword("OTEL_SDK_DISABLED") != "true" && keyword("OTEL_TRACES_EXPORTER") != "none"
}

// checkExporter refuses what the exporter would pass over in favour of a default, to send nothing or send elsewhere.
func checkExporter() error {
	if u, err := url.Parse(otlp("ENDPOINT")); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318")
	}
	if protocol := otlp("PROTOCOL"); protocol != "" && protocol != "http/protobuf" && protocol != "http/json" {
		return fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, not %q", protocol)
	}
	return nil
}

// readSampler takes each parent-based sampler as its plain one: the parent is a shopper, who has no say.
func readSampler() (sdk.Sampler, error) {
	switch name := keyword("OTEL_TRACES_SAMPLER"); strings.TrimPrefix(name, "parentbased_") {
	case "", "always_on":
		return sdk.AlwaysSample(), nil
	case "always_off":
		return sdk.NeverSample(), nil
	case "traceidratio":
		text := cmp.Or(keyword("OTEL_TRACES_SAMPLER_ARG"), "1")
		if ratio, err := strconv.ParseFloat(text, 64); err == nil && ratio >= 0 && ratio <= 1 {
			return sdk.TraceIDRatioBased(ratio), nil
		}
		return nil, fmt.Errorf("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1, not %q", text)
	default:
		return nil, fmt.Errorf("OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio, not %q", name)
	}
}
