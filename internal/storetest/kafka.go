package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/sluice/sluice/internal/local"
)

const kafkaSetting = "SLUICE_TEST_KAFKA"

// Apache reports whether this run tests against Apache Kafka.
func Apache() bool { return os.Getenv(kafkaSetting) == "apache" }

// LinkedKafka starts a broker for this test alone, which clients reach only through the returned link.
func LinkedKafka(t testing.TB) *Link {
	t.Helper()
	link := newLink(t)
	b, err := startBroker(t.Context(), t.TempDir(), link)
	must(t, err)
	t.Cleanup(func() { check(t, b.stop()) })
	return link
}

// broker is a single Kafka of either kind.
type broker struct {
	addr string
	stop func() error
}

// startBroker starts the kind of Kafka that this run asks for, behind the link if there is one.
func startBroker(ctx context.Context, dir string, link *Link) (b *broker, err error) {
	var advertised net.Addr
	if link != nil {
		advertised = link.listener.Addr()
	}
	switch kind := os.Getenv(kafkaSetting); kind {
	case "", "kfake":
		b, err = startFake(dir, advertised)
	case "apache":
		b, err = startApacheBroker(ctx, dir, advertised)
	default:
		err = fmt.Errorf("%s is %q; it may be kfake or apache", kafkaSetting, kind)
	}
	if err == nil && link != nil {
		link.serve(b.addr)
		b.addr = link.Addr
	}
	return b, err
}

func startFake(dir string, advertised net.Addr) (*broker, error) {
	fake, err := local.StartKafka(dir, advertised)
	if err != nil {
		return nil, err
	}
	return &broker{addr: fake.Addr, stop: func() error { fake.Close(); return nil }}, nil
}

func startApacheBroker(ctx context.Context, dir string, advertised net.Addr) (*broker, error) {
	cluster, err := startApache(ctx, dir, 1, func(node kafkaNode) []string {
		if advertised == nil {
			return nil
		}
		return []string{fmt.Sprintf("advertised.listeners=CLIENT://%s,PEER://%s", advertised, node.peer)}
	})
	if err != nil {
		return nil, err
	}
	return &broker{addr: cluster.Brokers[0], stop: cluster.kill}, nil
}
