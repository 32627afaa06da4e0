// Package queue holds all of Sluice's Kafka: the topics, publishing, consumer groups and offsets.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/secure"
)

const (
	dialTimeout = 2 * time.Second
	callTimeout = 5 * time.Second
	// kafka-go does not refresh metadata on a leader error, so only this age moves it to a new leader.
	metadataTTL = time.Second
)

// Queue is a connection to one installation's topics.
type Queue struct {
	brokers   []string
	files     secure.Files
	prefix    string
	log       *slog.Logger
	client    *kafka.Client
	transport *kafka.Transport
	dialer    *kafka.Dialer
	breaker   *retry.Breaker
	rotation  rotation
}

// Open prepares a connection without waiting for Kafka. Groups show the process under name.
func Open(cfg Config, prefix, name string, log *slog.Logger) (*Queue, error) {
	if len(cfg.Brokers) == 0 {
		return nil, errors.New("SLUICE_KAFKA_BROKERS is not set: give it as host:port[,host:port...]")
	}
	brokers := make([]string, len(cfg.Brokers))
	for i, broker := range cfg.Brokers {
		brokers[i] = strings.TrimSpace(broker)
		if _, port, err := net.SplitHostPort(brokers[i]); err != nil || port == "" {
			return nil, fmt.Errorf("SLUICE_KAFKA_BROKERS: entry %d is not host:port", i+1)
		}
	}
	encryption, tlsErr := cfg.encryption()
	login, saslErr := cfg.login()
	if err := errors.Join(tlsErr, saslErr); err != nil {
		return nil, err
	}
	transport := &kafka.Transport{
		ClientID:       name,
		Dial:           dial,
		TLS:            encryption,
		SASL:           login,
		DialTimeout:    dialTimeout,
		MetadataTTL:    metadataTTL,
		MetadataTopics: []string{topicName(prefix, sale.Intents), topicName(prefix, sale.Events)},
	}
	return &Queue{
		brokers:   brokers,
		files:     cfg.files(),
		prefix:    prefix,
		log:       log,
		client:    &kafka.Client{Addr: kafka.TCP(brokers...), Transport: transport, Timeout: callTimeout},
		transport: transport,
		dialer:    &kafka.Dialer{ClientID: name, Timeout: dialTimeout, DialFunc: dial, TLS: encryption, SASLMechanism: login},
		breaker:   retry.NewBreaker("kafka", PublishTimeout, func(error) bool { return false }, log),
	}, nil
}

// Close drops the connections.
func (q *Queue) Close() { q.transport.CloseIdleConnections() }

// Up reports whether a publish is likely to succeed. It needs Probe to be called regularly.
func (q *Queue) Up() bool { return q.breaker.Closed() }

// Breaker is for monitoring to read.
func (q *Queue) Breaker() *retry.Breaker { return q.breaker }

// Probe moves the breaker by whether some partition of the intents topic answers.
func (q *Queue) Probe(ctx context.Context) error {
	return q.breaker.Do(ctx, func(ctx context.Context) error {
		return q.rotate(ctx, sale.Intents, func(ctx context.Context, partition int) error {
			_, err := q.bounds(ctx, sale.Intents, []int{partition})
			return err
		})
	})
}

func (q *Queue) topic(t sale.Topic) string { return topicName(q.prefix, t) }

func (q *Queue) group(g Group) string { return q.prefix + "." + g.Name }

func topicName(prefix string, t sale.Topic) string { return prefix + "." + string(t) }

// partitions reads the transport's cached metadata.
func (q *Queue) partitions(ctx context.Context, t sale.Topic) ([]kafka.Partition, error) {
	res, err := q.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{q.topic(t)}})
	if err != nil {
		return nil, err
	}
	if len(res.Topics) == 0 || errors.Is(res.Topics[0].Error, kafka.UnknownTopicOrPartition) {
		return nil, fmt.Errorf("topic %s does not exist: run `sluice migrate`, which makes it or says what to ask for", q.topic(t))
	}
	if topic := res.Topics[0]; len(topic.Partitions) == 0 {
		return nil, fmt.Errorf("topic %s shows no partitions: %w", topic.Name, topic.Error)
	}
	return res.Topics[0].Partitions, nil
}
