package queue

import (
	"cmp"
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
	// A topic that takes less would refuse a full batch each time it is sent.
	minMessageBytes = 1_000_000
)

// Migrate makes the topics that are missing and grows those that have fewer partitions than asked for.
// With 0 partitions, new topics get DefaultPartitions and old ones stay as they are.
// The brokers take a moment to show a change, so call it again until it succeeds or its error is Permanent.
func (q *Queue) Migrate(ctx context.Context, partitions int) error {
	if _, err := q.client.Metadata(ctx, &kafka.MetadataRequest{}); err != nil {
		return q.explain(err)
	}
	if err := errors.Join(q.prepare(ctx, sale.Intents, partitions), q.prepare(ctx, sale.Events, partitions)); err != nil {
		return err
	}
	// Asking for a group's offsets also makes a new cluster create its offsets topic.
	_, consumers := q.Spans(ctx, Consumers)
	_, notifiers := q.Spans(ctx, Notifiers)
	return cmp.Or(q.Check(ctx), q.explain(cmp.Or(consumers, notifiers)))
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
	var command string
	switch have := len(cluster.Topics[0].Partitions); {
	case errors.Is(cluster.Topics[0].Error, kafka.TopicAuthorizationFailed):
		return q.explain(fmt.Errorf("%s: %w", name, cluster.Topics[0].Error))
	case have == 0:
		wanted := newTopic(name, cmp.Or(partitions, DefaultPartitions), min(3, len(cluster.Brokers)))
		command = createCommand(wanted)
		var res *kafka.CreateTopicsResponse
		if res, err = q.client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{wanted}}); err == nil {
			err = res.Errors[name]
		}
	case have < partitions:
		command = fmt.Sprintf("kafka-topics.sh --alter --topic %s --partitions %d", name, partitions)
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
	if errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.ClusterAuthorizationFailed) || errors.Is(err, kafka.PolicyViolation) {
		return retry.Permanent(fmt.Errorf("this Kafka user may not make or change topic %s; have someone run `%s`: %w", name, command, err))
	}
	if err != nil {
		return err
	}
	if have, err := q.partitions(ctx, topic); err != nil || len(have) < partitions {
		return errors.New("the brokers do not show the change yet")
	}
	return nil
}

func newTopic(name string, partitions, replicas int) kafka.TopicConfig {
	return kafka.TopicConfig{
		Topic: name, NumPartitions: partitions, ReplicationFactor: replicas,
		ConfigEntries: []kafka.ConfigEntry{
			{ConfigName: "min.insync.replicas", ConfigValue: strconv.Itoa(max(1, replicas-1))},
			{ConfigName: "retention.ms", ConfigValue: strconv.FormatInt(retention.Milliseconds(), 10)},
			{ConfigName: "retention.bytes", ConfigValue: "-1"},
			{ConfigName: "cleanup.policy", ConfigValue: "delete"},
		},
	}
}

func createCommand(topic kafka.TopicConfig) string {
	command := fmt.Sprintf("kafka-topics.sh --create --topic %s --partitions %d --replication-factor %d", topic.Topic, topic.NumPartitions, topic.ReplicationFactor)
	for _, entry := range topic.ConfigEntries {
		command += fmt.Sprintf(" --config %s=%s", entry.ConfigName, entry.ConfigValue)
	}
	return command
}

// Check refuses, with a Permanent error, a Kafka that does not let Sluice in, and topics whose settings would lose orders.
func (q *Queue) Check(ctx context.Context) error { return q.explain(q.checkTopics(ctx)) }

func (q *Queue) checkTopics(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, topic := range []sale.Topic{sale.Intents, sale.Events} {
		partitions, err := q.partitions(ctx, topic)
		if err != nil {
			return err
		}
		if len(partitions) > MaxPartitions {
			return retry.Permanent(fmt.Errorf("topic %s has %d partitions; have it made again with at most %d", q.topic(topic), len(partitions), MaxPartitions))
		}
		res, err := q.client.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{{
			ResourceType: kafka.ResourceTypeTopic, ResourceName: q.topic(topic),
			ConfigNames: []string{"retention.ms", "retention.bytes", "cleanup.policy", "min.insync.replicas", "unclean.leader.election.enable", "max.message.bytes"},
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
	case setting == "unclean.leader.election.enable" && value == "true":
		return "false"
	case setting == "max.message.bytes" && number < minMessageBytes:
		return strconv.Itoa(minMessageBytes)
	}
	return ""
}
