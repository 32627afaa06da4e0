package queue

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

const (
	// DefaultPartitions is also the number of consumers that can have work.
	DefaultPartitions = 12
	// MaxPartitions bounds a process's connections and buffers, which grow with its partitions.
	MaxPartitions = 256

	retention    = 7 * 24 * time.Hour
	minRetention = 24 * time.Hour
)

// Migrate makes the topics that are missing and grows those that have fewer partitions than asked for.
// With 0 partitions, new topics get DefaultPartitions and old ones stay as they are.
// The brokers take a moment to show a change, so call it again until it succeeds or its error is Permanent.
func (q *Queue) Migrate(ctx context.Context, partitions int) error {
	if err := errors.Join(q.prepare(ctx, sale.Intents, partitions), q.prepare(ctx, sale.Events, partitions)); err != nil {
		return err
	}
	// Asking for a group's offsets also makes a new cluster create its offsets topic.
	_, consumers := q.Spans(ctx, Consumers)
	_, notifiers := q.Spans(ctx, Notifiers)
	return errors.Join(consumers, notifiers, q.Check(ctx))
}

// prepare takes one step towards the wanted topic, and returns nil once the metadata shows it.
func (q *Queue) prepare(ctx context.Context, topic sale.Topic, partitions int) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	name := q.topic(topic)
	cluster, err := q.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{name}})
	if err != nil {
		return err
	}
	switch have := len(cluster.Topics[0].Partitions); {
	case have == 0:
		err = q.create(ctx, name, partitions, min(3, len(cluster.Brokers)))
	case have < partitions:
		var res *kafka.CreatePartitionsResponse
		if res, err = q.client.CreatePartitions(ctx, &kafka.CreatePartitionsRequest{
			Topics: []kafka.TopicPartitionsConfig{{Name: name, Count: int32(partitions)}},
		}); err == nil {
			err = res.Errors[name]
		}
	case partitions != 0 && have > partitions:
		return retry.Permanent(fmt.Errorf("--partitions: %s has %d already, and Kafka cannot remove any", name, have))
	default:
		return nil
	}
	if errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.PolicyViolation) {
		return retry.Permanent(fmt.Errorf("may not change topic %s; have it made in advance: %w", name, err))
	}
	if err != nil {
		return err
	}
	if have, err := q.partitions(ctx, topic); err != nil || len(have) < partitions {
		return errors.New("the brokers do not show the change yet")
	}
	return nil
}

func (q *Queue) create(ctx context.Context, name string, partitions, replicas int) error {
	if partitions == 0 {
		partitions = DefaultPartitions
	}
	res, err := q.client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: name, NumPartitions: partitions, ReplicationFactor: replicas,
		ConfigEntries: []kafka.ConfigEntry{
			{ConfigName: "min.insync.replicas", ConfigValue: strconv.Itoa(max(1, replicas-1))},
			{ConfigName: "retention.ms", ConfigValue: strconv.FormatInt(retention.Milliseconds(), 10)},
			{ConfigName: "retention.bytes", ConfigValue: "-1"},
			{ConfigName: "cleanup.policy", ConfigValue: "delete"},
		},
	}}})
	if err != nil {
		return err
	}
	return res.Errors[name]
}

// Check refuses, with a Permanent error, topics whose settings would lose orders.
func (q *Queue) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, topic := range []sale.Topic{sale.Intents, sale.Events} {
		partitions, err := q.partitions(ctx, topic)
		if err != nil {
			return err
		}
		res, err := q.client.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{{
			ResourceType: kafka.ResourceTypeTopic, ResourceName: q.topic(topic),
			ConfigNames: []string{"retention.ms", "retention.bytes", "cleanup.policy", "min.insync.replicas"},
		}}})
		if err != nil {
			return err
		}
		for _, resource := range res.Resources {
			if resource.Error != nil {
				return fmt.Errorf("read the settings of %s: %w", q.topic(topic), resource.Error)
			}
			for _, entry := range resource.ConfigEntries {
				if want := safeValue(entry.ConfigName, entry.ConfigValue, len(partitions[0].Replicas)); want != "" {
					return retry.Permanent(fmt.Errorf(
						"topic %s has %s=%s, which can lose orders; fix it with `kafka-configs.sh --alter --topic %[1]s --add-config %[2]s=%[4]s`",
						q.topic(topic), entry.ConfigName, entry.ConfigValue, want))
				}
			}
		}
	}
	return nil
}

// safeValue returns what a topic's setting should be, or "" if its value will do.
func safeValue(setting, value string, replicas int) string {
	number, _ := strconv.ParseInt(value, 10, 64)
	switch {
	case setting == "retention.ms" && number >= 0 && number < minRetention.Milliseconds():
		return strconv.FormatInt(retention.Milliseconds(), 10)
	case setting == "retention.bytes" && number >= 0 && number < 1<<30:
		return "-1"
	case setting == "cleanup.policy" && strings.Contains(value, "compact"):
		return "delete"
	case setting == "min.insync.replicas" && replicas >= 3 && number < 2:
		return "2"
	}
	return ""
}
