//go:build deploy

package deploy

import (
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/storetest"
)

func TestManagedKafka(t *testing.T) {
	t.Parallel()
	ours, theirs := storetest.NewAuthority(t), storetest.NewAuthority(t)
	broker := storetest.NewManagedKafka(t, ours, storePassword)
	mutual := []string{
		"SLUICE_KAFKA_BROKERS=" + broker.Mutual, "SLUICE_KAFKA_CA=" + savedOnWindows(t, ours.CA),
		"SLUICE_KAFKA_CERT=" + savedOnWindows(t, ours.Cert), "SLUICE_KAFKA_KEY=" + savedOnWindows(t, ours.Key),
	}
	login := func(mechanism string) []string {
		return []string{
			"SLUICE_KAFKA_BROKERS=" + broker.SASL, "SLUICE_KAFKA_CA=" + ours.CA,
			"SLUICE_KAFKA_SASL=" + mechanism, "SLUICE_KAFKA_USER=sluice", "SLUICE_KAFKA_PASSWORD=" + storePassword,
		}
	}
	// fleetOf has the documented rights on topics, and more.
	fleetOf := func(t *testing.T, env []string, more ...kafka.ACLOperationType) (f *fleettest.Fleet, names string) {
		t.Parallel()
		f = fleettest.Unmigrated(t, storetest.New(t), env...)
		names = f.Stores.Prefix + "."
		broker.Allow(t, kafka.ResourceTypeTopic, names, append(more, kafka.ACLOperationTypeRead, kafka.ACLOperationTypeWrite, kafka.ACLOperationTypeDescribeConfigs)...)
		return f, names
	}
	ownTopics := func(t *testing.T, env []string) *fleettest.Fleet {
		f, names := fleetOf(t, env, kafka.ACLOperationTypeCreate, kafka.ACLOperationTypeAlter)
		broker.Allow(t, kafka.ResourceTypeGroup, names, kafka.ACLOperationTypeRead)
		f.MustRun("migrate", "--partitions", "2")
		return f
	}

	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			f := ownTopics(t, login(mechanism))
			stopsWith(f, "check SLUICE_KAFKA_USER and SLUICE_KAFKA_PASSWORD", "SLUICE_KAFKA_PASSWORD="+storePassword+"-not")
			fleettest.Stops(t, f.Command("sluice", "migrate"), "check SLUICE_KAFKA_USER", "SLUICE_KAFKA_USER=nobody")
			secretsToFiles(t, f)
			sellsThrough(f)
		})
	}

	t.Run("client certificate", func(t *testing.T) {
		f := ownTopics(t, mutual)
		f.MustRun("migrate", "--partitions", "3")
		sellsThrough(f)
		stopsWith(f, "check SLUICE_KAFKA_CERT and SLUICE_KAFKA_KEY", "SLUICE_KAFKA_CERT=", "SLUICE_KAFKA_KEY=")
		stopsWith(f, "check SLUICE_KAFKA_CERT and SLUICE_KAFKA_KEY", "SLUICE_KAFKA_CERT="+theirs.Cert, "SLUICE_KAFKA_KEY="+theirs.Key)
		stopsWith(f, "SLUICE_KAFKA_CERT and SLUICE_KAFKA_KEY go together", "SLUICE_KAFKA_KEY=")
		stopsWith(f, "does not offer the mechanism", append(login("PLAIN"), mutual...)...)
	})

	t.Run("wrong settings", func(t *testing.T) {
		f := ownTopics(t, login("SCRAM-SHA-512"))
		stopsWith(f, "not trusted; give its CA as SLUICE_KAFKA_CA", "SLUICE_KAFKA_CA=", "SLUICE_KAFKA_TLS=true")
		stopsWith(f, "not trusted; give its CA as SLUICE_KAFKA_CA", "SLUICE_KAFKA_CA="+theirs.CA)
		stopsWith(f, "is for another host", "SLUICE_KAFKA_BROKERS="+strings.Replace(broker.SASL, "127.0.0.1", "localhost", 1))
		stopsWith(f, "SLUICE_KAFKA_CA: cannot read the file", "SLUICE_KAFKA_CA="+ours.CA+".gone")
		stopsWith(f, "needs both", "SLUICE_KAFKA_PASSWORD=")
		stopsWith(f, "SLUICE_KAFKA_SASL must be", "SLUICE_KAFKA_SASL=")
		stopsWith(f, "SCRAM forbids", "SLUICE_KAFKA_PASSWORD="+storePassword+"\a")
		stopsWith(f, "needs Read, Write and DescribeConfigs on the topics other.*", "SLUICE_PREFIX=other")
		stopsWith(f, "SLUICE_KAFKA_PASSWORD_FILE: cannot read the file", "SLUICE_KAFKA_PASSWORD_FILE="+storePassword)
		stopsWith(f, "are both set, and differ", "SLUICE_KAFKA_PASSWORD_FILE="+savedAs(t, storePassword+"-not"))
		const hint = "SLUICE_KAFKA_SASL fit its listener"
		f.Launch("consumer", hint, "SLUICE_KAFKA_CA=")
		f.Launch("consumer", hint, "SLUICE_KAFKA_SASL=", "SLUICE_KAFKA_USER=", "SLUICE_KAFKA_PASSWORD=")
		f.Launch("consumer", hint, "SLUICE_KAFKA_BROKERS="+broker.Owner.Addr.String())
	})

	t.Run("topics made in advance", func(t *testing.T) {
		f, names := fleetOf(t, login("SCRAM-SHA-512"))
		migrateSays := func(advice string, args ...string) {
			t.Helper()
			fleettest.Stops(t, f.Command("sluice", append([]string{"migrate"}, args...)...), advice)
		}
		migrateSays("kafka-topics.sh --create --topic " + names + "intents --partitions 12 --replication-factor 1 --config min.insync.replicas=1")
		migrateSays("kafka-topics.sh --create --topic " + names + "events")
		f.Launch("consumer", names+"intents does not exist: run `sluice migrate`")

		broker.MakeTopic(t, names+"intents", 5, kafka.ConfigEntry{ConfigName: "compression.type", ConfigValue: "zstd"})
		broker.MakeTopic(t, names+"events", 1, kafka.ConfigEntry{ConfigName: "message.timestamp.type", ConfigValue: "LogAppendTime"})
		migrateSays("Read on the groups " + names + "*")
		broker.Allow(t, kafka.ResourceTypeGroup, names, kafka.ACLOperationTypeRead)
		migrateSays("kafka-topics.sh --alter --topic "+names+"intents --partitions 8", "--partitions", "8")
		f.MustRun("migrate")
		sellsThrough(f)
	})
}
