package storetest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/storetest"
)

func TestLinkLosesTheReplyToACommit(t *testing.T) {
	t.Parallel()
	linked, link := storetest.ProxyURL(t, storetest.New(t).DatabaseURL)
	db := openDB(t, linked)
	dropped := link.DropReplyTo("COMMIT")
	tx, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = tx.ExecContext(t.Context(), "CREATE TABLE orders ()")
	must(t, err)
	if tx.Commit() == nil {
		t.Fatal("the reply to COMMIT arrived")
	}
	<-dropped
	_, err = db.ExecContext(t.Context(), "SELECT FROM orders")
	must(t, err)
}

func TestLinkHoldsBackRepliesButNotRequests(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*storetest.Link){
		"DropReplies": (*storetest.Link).DropReplies,
		"Delay":       func(link *storetest.Link) { link.Delay(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := storetest.New(t)
			linked, link := storetest.ProxyURL(t, env.RedisURL)
			client, direct := openRedis(t, linked+"?max_retries=-1"), openRedis(t, env.RedisURL)
			must(t, client.Ping(t.Context()).Err())

			fault(link)
			if client.WithTimeout(500*time.Millisecond).Set(t.Context(), env.Prefix, "sent", 0).Err() == nil {
				t.Fatal("the reply arrived")
			}
			storetest.Eventually(t, "the request arrives", func() bool { return direct.Get(t.Context(), env.Prefix).Val() == "sent" })
			link.Heal()
			must(t, client.Ping(t.Context()).Err())
		})
	}
}

func TestSentinelFailoverLosesWhatTheReplicaMissed(t *testing.T) {
	t.Parallel()
	ctx, set := t.Context(), storetest.Sentinel(t)
	options, err := redis.ParseFailoverURL(set.URL)
	must(t, err)
	client := redis.NewFailoverClient(options)
	defer client.Close()

	must(t, client.Set(ctx, "early", 1, 0).Err())
	set.StopFollowing()
	must(t, client.Set(ctx, "late", 1, 0).Err())
	old := set.Primary()
	if next := set.Failover(); next == old || next != set.Primary() {
		t.Fatal("the primary did not change")
	}
	storetest.Eventually(t, "the client writes again", func() bool { return client.Set(ctx, "after", 1, 0).Err() == nil })
	if got := client.MGet(ctx, "early", "late").Val(); len(got) != 2 || got[0] == nil || got[1] != nil {
		t.Fatalf("early and late are %v; want only the first", got)
	}
}

func TestClusterSpreadsKeys(t *testing.T) {
	t.Parallel()
	cluster := storetest.Cluster(t)
	options, err := redis.ParseClusterURL(strings.Replace(cluster.URL, "&cluster=true", "", 1))
	must(t, err)
	client := redis.NewClusterClient(options)
	defer client.Close()
	for _, key := range []string{"a", "b", "c"} {
		must(t, client.Set(t.Context(), key, 1, 0).Err())
	}
	for _, node := range cluster.Nodes {
		if keys := node.Client.DBSize(t.Context()).Val(); keys != 1 {
			t.Errorf("%s holds %d keys, want 1", node.Addr, keys)
		}
	}
}

func TestApacheKafkaOutlivesALeader(t *testing.T) {
	if !storetest.Apache() {
		t.Skip("needs SLUICE_TEST_KAFKA=apache")
	}
	cluster := storetest.ApacheKafka(t, 3)
	createTopic(t, cluster.Brokers, "orders", 3)
	works := func() bool { return produces(cluster.Brokers, "orders") }
	storetest.Eventually(t, "a record is acknowledged", works)

	var partition kafka.Partition
	inSync := func() bool {
		client := kafka.Client{Addr: kafka.TCP(cluster.Brokers...), Transport: &kafka.Transport{}}
		metadata, err := client.Metadata(t.Context(), &kafka.MetadataRequest{Topics: []string{"orders"}})
		if err != nil || len(metadata.Topics[0].Partitions) == 0 {
			return false
		}
		partition = metadata.Topics[0].Partitions[0]
		return len(partition.Isr) == 3
	}
	storetest.Eventually(t, "three replicas are in sync", inSync)
	leader := cluster.Processes[partition.Leader.ID]
	must(t, leader.Kill())
	storetest.Eventually(t, "another broker leads", works)
	must(t, leader.Restart(t.Context()))
	storetest.Eventually(t, "the old leader catches up", inSync)
}
