package storetest

import (
	"testing"
)

// ConfiguredKafka starts one Apache Kafka broker with only these properties, each "name=value".
func ConfiguredKafka(t testing.TB, properties []string) error {
	t.Helper()
	jars, err := kafkaJars(t.Context())
	must(t, err)
	broker, err := kafkaNode{dir: t.TempDir()}.start(t.Context(), jars, properties)
	if err == nil {
		t.Cleanup(func() { check(t, broker.Kill()) })
	}
	return err
}
