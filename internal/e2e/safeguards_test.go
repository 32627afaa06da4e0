package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// refusesToStart expects each service to stop by itself, with this cause and advice.
func refusesToStart(t *testing.T, f *fleettest.Fleet, cause string, advice ...string) {
	t.Helper()
	for _, program := range []string{"ingest", "consumer", "notifier"} {
		mentions(t, fleettest.Stops(t, f.Command(program), cause, "SLUICE_LISTEN=127.0.0.1:0"), advice...)
	}
}

func TestServicesRefuseARedisThatEvictsOrIsPartOfACluster(t *testing.T) {
	t.Parallel()
	stores, cluster := storetest.New(t), storetest.Cluster(t)
	last := cluster.Nodes[len(cluster.Nodes)-1]
	succeeds(t, last.Client.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
	f := fleettest.New(t, stores)
	for _, url := range []string{cluster.URL, "redis://:" + last.Client.Options().Password + "@" + last.Addr} {
		f.Env = append(f.Env, "SLUICE_REDIS_URL="+url)
		refusesToStart(t, f, "maxmemory-policy noeviction")
	}

	succeeds(t, last.Client.ConfigSet(t.Context(), "maxmemory-policy", "noeviction").Err())
	for _, node := range cluster.Nodes {
		if _, moved := redis.IsMovedError(node.Client.Exists(t.Context(), stores.Prefix+":check").Err()); moved {
			f.Env = append(f.Env, "SLUICE_REDIS_URL=redis://:"+node.Client.Options().Password+"@"+node.Addr)
		}
	}
	refusesToStart(t, f, "add ?cluster=true")
}

func TestServicesRefuseANewerSchema(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.DB().MustExec(`INSERT INTO sluice_migrations (version_id, is_applied) VALUES (999, true)`)
	refusesToStart(t, f, "schema 999", "run the newer Sluice")
}

func TestKafkaSettingsThatLoseOrdersAreRefused(t *testing.T) {
	t.Parallel()
	for setting, value := range map[string]string{"retention.ms": "3600000", "retention.bytes": "1000000", "cleanup.policy": "compact"} {
		f := fleettest.New(t, storetest.New(t))
		askKafka(f, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: f.Stores.Prefix + ".intents",
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: setting, Value: &value}},
		}}})
		storetest.Eventually(t, "migrate refuses "+setting, func() bool {
			_, err := f.Run("migrate")
			return err != nil
		})
		refusesToStart(t, f, setting+"="+value, "--add-config "+setting+"=")
	}
}

func TestKafkaDroppingTheBacklogRaisesAnAlarm(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.StartAll("admin", "ingest", "notifier")
	f.Sale("drop", `{"stock": 8}`)
	tickets := f.Fill("drop", 5)
	everything := kmsg.DeleteRecordsRequestTopic{Topic: f.Stores.Prefix + ".intents"}
	for partition := range int32(queue.DefaultPartitions) {
		everything.Partitions = append(everything.Partitions, kmsg.DeleteRecordsRequestTopicPartition{Partition: partition, Offset: -1})
	}
	askKafka(f, &kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{everything}, TimeoutMillis: 30_000})
	storetest.Eventually(t, "the audit misses the intents", func() bool {
		out, _ := f.Run("audit", "drop")
		time.Sleep(500 * time.Millisecond) // an audit is not cheap
		return strings.Contains(out, "in neither Kafka nor Postgres")
	})

	f.Start("consumer")
	awaitTickets(f, sale.Confirmed, tickets)
	storetest.Eventually(t, "the alarm is up", func() bool { return len(f.Status().Alarms) > 0 })
	mentions(t, f.Status().Alarms[0].Message, "Kafka no longer has offsets 0 to", ".intents")
	sellsExactly(t, f, "drop", 3)
}
