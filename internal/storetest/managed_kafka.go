package storetest

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/local"
)

// ManagedKafka is one Apache Kafka broker with ACLs, on which the user local.Role starts with no rights.
type ManagedKafka struct {
	// SASL is a TLS listener with PLAIN and both kinds of SCRAM. Mutual is one that wants a client certificate.
	SASL, Mutual string
	// Owner may do everything, on a plain listener.
	Owner *kafka.Client
}

// NewManagedKafka starts the broker, with one password for every mechanism.
func NewManagedKafka(t testing.TB, a *Authority, password string) *ManagedKafka {
	t.Helper()
	k, dir := &ManagedKafka{}, t.TempDir()
	keystore := filepath.Join(dir, "keystore.pem")
	must(t, os.WriteFile(keystore, []byte(read(t, a.serverKey)+read(t, a.serverCert)), 0o600))
	const login, scram = "listener.name.sasl.%s.sasl.jaas.config=org.apache.kafka.common.security.%s required %s;", "scram.ScramLoginModule"
	cluster, err := startApache(t.Context(), dir, 1, func(node kafkaNode) []string {
		k.SASL, k.Mutual = freeAddr(), freeAddr()
		return []string{
			fmt.Sprintf("listeners=CLIENT://%s,PEER://%s,CONTROLLER://%s,SASL://%s,MUTUAL://%s", node.client, node.peer, node.controller, k.SASL, k.Mutual),
			"listener.security.protocol.map=CLIENT:PLAINTEXT,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_SSL,MUTUAL:SSL",
			"ssl.keystore.type=PEM", "ssl.keystore.location=" + keystore,
			"ssl.truststore.type=PEM", "ssl.truststore.location=" + a.CA,
			"listener.name.mutual.ssl.client.auth=required", "ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/",
			"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
			fmt.Sprintf(login, "plain", "plain.PlainLoginModule", fmt.Sprintf("user_%s=%q", local.Role, password)),
			fmt.Sprintf(login, "scram-sha-256", scram, ""), fmt.Sprintf(login, "scram-sha-512", scram, ""),
			"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS",
		}
	})
	must(t, err)
	transport := &kafka.Transport{}
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		check(t, cluster.kill())
	})
	k.Owner = &kafka.Client{Addr: kafka.TCP(cluster.Brokers...), Transport: transport, Timeout: patience}
	k.addScramUser(t, kafka.ScramMechanismSha256, sha256.New, password)
	k.addScramUser(t, kafka.ScramMechanismSha512, sha512.New, password)
	return k
}

func (k *ManagedKafka) addScramUser(t testing.TB, mechanism kafka.ScramMechanism, digest func() hash.Hash, password string) {
	t.Helper()
	user := kafka.UserScramCredentialsUpsertion{Name: local.Role, Mechanism: mechanism, Iterations: 4096, Salt: []byte(rand.Text())}
	var err error
	user.SaltedPassword, err = pbkdf2.Key(digest, password, user.Salt, user.Iterations, digest().Size())
	must(t, err)
	res, err := k.Owner.AlterUserScramCredentials(t.Context(), &kafka.AlterUserScramCredentialsRequest{Upsertions: []kafka.UserScramCredentialsUpsertion{user}})
	must(t, err)
	must(t, res.Results[0].Error)
}

// Allow gives the user rights on the topics or groups whose names start with prefix.
func (k *ManagedKafka) Allow(t testing.TB, kind kafka.ResourceType, prefix string, operations ...kafka.ACLOperationType) {
	t.Helper()
	var request kafka.CreateACLsRequest
	for _, operation := range operations {
		request.ACLs = append(request.ACLs, kafka.ACLEntry{
			ResourceType: kind, ResourceName: prefix, ResourcePatternType: kafka.PatternTypePrefixed,
			Principal: "User:" + local.Role, Host: "*", Operation: operation, PermissionType: kafka.ACLPermissionTypeAllow,
		})
	}
	res, err := k.Owner.CreateACLs(t.Context(), &request)
	must(t, err)
	must(t, errors.Join(res.Errors...))
	Eventually(t, "the broker has the rights", func() bool {
		res, err := k.Owner.DescribeACLs(t.Context(), &kafka.DescribeACLsRequest{Filter: kafka.ACLFilter{
			ResourceTypeFilter: kind, ResourceNameFilter: prefix, ResourcePatternTypeFilter: kafka.PatternTypePrefixed,
			Operation: operations[len(operations)-1], PermissionType: kafka.ACLPermissionTypeAllow,
		}})
		return err == nil && len(res.Resources) > 0
	})
}

// MakeTopic makes a topic as the cluster's owner would.
func (k *ManagedKafka) MakeTopic(t testing.TB, name string, partitions int, settings ...kafka.ConfigEntry) {
	t.Helper()
	res, err := k.Owner.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: name, NumPartitions: partitions, ReplicationFactor: 1, ConfigEntries: settings,
	}}})
	must(t, err)
	must(t, res.Errors[name])
}
