package local

import (
	"fmt"
	"net"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Kafka is a broker inside this process. It makes no topic unasked.
type Kafka struct {
	Addr    string // where it listens
	cluster *kfake.Cluster
}

// StartKafka starts the broker whose files are in dir. It sends clients to the advertised address, such as that of
// a proxy in front of it, or to its own if that is nil.
func StartKafka(dir string, advertised net.Addr) (*Kafka, error) {
	dir, err := makeDir(dir)
	if err != nil {
		return nil, err
	}
	broker := &Kafka{}
	err = onKeptPort(dir, func(port int) error {
		listener, err := listen(port)
		if err != nil {
			return err
		}
		broker.Addr = Loopback(port)
		if advertised != nil {
			listener = advertising{listener, advertised}
		}
		broker.cluster, err = kfake.NewCluster(
			kfake.NumBrokers(1),
			kfake.DataDir(filepath.Join(dir, "data")),
			kfake.ListenFn(func(_, _ string) (net.Listener, error) { return listener, nil }),
		)
		if err != nil {
			_ = listener.Close() // kfake may have closed it already.
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("start Kafka in %s: %w", dir, err)
	}
	return broker, nil
}

// Close saves the broker's state and stops it.
func (k *Kafka) Close() { k.cluster.Close() }

// advertising changes what kfake advertises, which is its listener's address.
type advertising struct {
	net.Listener
	addr net.Addr
}

func (a advertising) Addr() net.Addr { return a.addr }
