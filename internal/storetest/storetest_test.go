package storetest_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDB(t *testing.T, url string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", url)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func openRedis(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	must(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

func createTopic(t *testing.T, brokers []string, topic string, replicas int) {
	t.Helper()
	client := kafka.Client{Addr: kafka.TCP(brokers...), Transport: &kafka.Transport{}}
	made, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: 1, ReplicationFactor: replicas}},
	})
	must(t, err)
	must(t, made.Errors[topic])
}

// produces reports whether a new client gets a record acknowledged by all replicas within a second.
func produces(brokers []string, topic string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := kafka.Client{Addr: kafka.TCP(brokers...), Transport: transport}
	result, err := client.Produce(ctx, &kafka.ProduceRequest{
		Topic: topic, RequiredAcks: kafka.RequireAll, Records: kafka.NewRecordReader(kafka.Record{Value: kafka.NewBytes([]byte("x"))}),
	})
	return err == nil && result.Error == nil
}

func TestNewKeepsTestsApart(t *testing.T) {
	t.Parallel()
	for range 3 {
		t.Run("same names", func(t *testing.T) {
			t.Parallel()
			env := storetest.New(t)
			_, err := openDB(t, env.DatabaseURL).ExecContext(t.Context(), "CREATE TABLE orders ()")
			must(t, err)
			if fresh, err := openRedis(t, env.RedisURL).SetNX(t.Context(), env.Prefix, 1, 0).Result(); !fresh {
				t.Fatalf("the prefix is taken: %v", err)
			}
			createTopic(t, env.KafkaBrokers, env.Prefix, 1)
		})
	}
}

func TestOwnKafkaIsBehindItsLink(t *testing.T) {
	t.Parallel()
	own := storetest.Own(t)
	createTopic(t, own.KafkaBrokers, "orders", 1)
	works := func() bool { return produces(own.KafkaBrokers, "orders") }
	storetest.Eventually(t, "a record is acknowledged", works)

	client := kafka.Client{Addr: kafka.TCP(own.KafkaBrokers...), Transport: &kafka.Transport{}}
	metadata, err := client.Metadata(t.Context(), &kafka.MetadataRequest{})
	must(t, err)
	if got := local.Loopback(metadata.Brokers[0].Port); got != own.Kafka.Addr {
		t.Fatalf("the broker advertises %s, not the link at %s", got, own.Kafka.Addr)
	}
	for name, fault := range map[string]func(){"Cut": own.Kafka.Cut, "Freeze": own.Kafka.Freeze} {
		fault()
		if works() {
			t.Fatalf("a record was acknowledged after %s", name)
		}
		own.Kafka.Heal()
		storetest.Eventually(t, "a record is acknowledged again", works)
	}
}
