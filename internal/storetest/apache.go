package storetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/local"
)

// Any 16 bytes in base64 will do.
const clusterID = "c2x1aWNlLXRlc3RzLWtmaw"

// KafkaCluster is Apache Kafka. The broker with id i listens at Brokers[i] and runs as Processes[i].
type KafkaCluster struct {
	Brokers   []string
	Processes []*local.Process
}

// ApacheKafka starts n brokers for this test alone, whatever SLUICE_TEST_KAFKA says. Each is also a controller, so
// a majority must stay up. With three or more, topics default to three replicas of which two must be in sync.
//
// The properties, each "name=value", override the defaults. Clients use the listener named CLIENT, so
// listener.security.protocol.map=CLIENT:SSL,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT secures it alone.
func ApacheKafka(t testing.TB, n int, properties ...string) *KafkaCluster {
	t.Helper()
	cluster, err := startApache(t.Context(), t.TempDir(), n, func(kafkaNode) []string { return properties })
	must(t, err)
	t.Cleanup(func() { check(t, cluster.kill()) })
	return cluster
}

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

func (c *KafkaCluster) kill() error {
	var err error
	for _, p := range c.Processes {
		if p != nil {
			err = errors.Join(err, p.Kill())
		}
	}
	return err
}

type kafkaNode struct {
	id                       int
	dir                      string
	client, peer, controller string
}

func startApache(ctx context.Context, dir string, n int, extra func(kafkaNode) []string) (*KafkaCluster, error) {
	jars, err := kafkaJars(ctx)
	if err != nil {
		return nil, err
	}
	cluster := &KafkaCluster{Brokers: make([]string, n), Processes: make([]*local.Process, n)}
	err = local.RetryPorts(func() error {
		nodes := make([]kafkaNode, n)
		for i := range nodes {
			nodes[i] = kafkaNode{i, filepath.Join(dir, fmt.Sprint("broker-", i)), freeAddr(), freeAddr(), freeAddr()}
		}
		group, ctx := errgroup.WithContext(ctx)
		for i, node := range nodes {
			cluster.Brokers[i] = node.client
			group.Go(func() (err error) {
				cluster.Processes[i], err = node.start(ctx, jars, append(node.properties(nodes), extra(node)...))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return errors.Join(err, cluster.kill())
		}
		return nil
	})
	return cluster, err
}

func freeAddr() string { return local.Loopback(local.FreePort()) }

func (node kafkaNode) properties(all []kafkaNode) []string {
	voters := make([]string, len(all))
	for i, voter := range all {
		voters[i] = fmt.Sprintf("%d@%s", voter.id, voter.controller)
	}
	replicas := min(len(all), 3)
	properties := []string{
		"process.roles=broker,controller",
		fmt.Sprint("node.id=", node.id),
		"log.dirs=" + filepath.Join(node.dir, "data"),
		"controller.quorum.voters=" + strings.Join(voters, ","),
		fmt.Sprintf("listeners=CLIENT://%s,PEER://%s,CONTROLLER://%s", node.client, node.peer, node.controller),
		"listener.security.protocol.map=CLIENT:PLAINTEXT,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"inter.broker.listener.name=PEER",
		"controller.listener.names=CONTROLLER",
		"auto.create.topics.enable=false",
		fmt.Sprint("default.replication.factor=", replicas),
		fmt.Sprint("offsets.topic.replication.factor=", replicas),
		fmt.Sprint("min.insync.replicas=", replicas/2+1),
		"offsets.topic.num.partitions=3",
		"group.initial.rebalance.delay.ms=0",
		"log.cleaner.dedupe.buffer.size=2097152", // the default would take a quarter of the heap
		"broker.heartbeat.interval.ms=250",
	}
	if len(all) > 1 {
		properties = append(properties, "broker.session.timeout.ms=3000", "replica.lag.time.max.ms=5000")
	}
	return properties
}

func (node kafkaNode) start(ctx context.Context, jars string, properties []string) (*local.Process, error) {
	config := filepath.Join(node.dir, "server.properties")
	if err := errors.Join(
		os.RemoveAll(node.dir), // an earlier try may have lost a port
		os.MkdirAll(node.dir, 0o700),
		os.WriteFile(config, []byte(strings.Join(properties, "\n")+"\n"), 0o600),
	); err != nil {
		return nil, err
	}
	java := []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + node.dir,
		"-Dorg.slf4j.simpleLogger.showDateTime=true", "-cp", filepath.Join(jars, "*"),
	}
	format := slices.Concat(java, []string{"kafka.tools.StorageTool", "format", "-t", clusterID, "-c", config})
	if output, err := exec.CommandContext(ctx, "java", format...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("format Kafka's storage (it needs Java 17 or newer): %w\n%s", err, output)
	}
	return local.StartProcess(ctx, local.Command{
		Name: fmt.Sprint("Kafka broker ", node.id), Path: "java", Args: append(java, "kafka.Kafka", config),
		Log: filepath.Join(node.dir, "log"), Ready: "Kafka Server started",
	})
}
