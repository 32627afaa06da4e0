package storetest

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/local"
)

// ManagedRedis wants TLS, a client certificate and the user local.Role. Each node's Client has a plain port and all rights.
type ManagedRedis struct {
	URL   string
	Nodes []*RedisNode
}

// RedisAccess is what the user may do, as the rules of an ACL line.
type RedisAccess struct {
	*Authority
	Password             string
	Rules, SentinelRules string
}

type managedNode struct {
	*RedisNode
	port, busPort int
}

func (a RedisAccess) start(t testing.TB, options local.RedisOptions, rules string) (node managedNode) {
	t.Helper()
	config := options.Config
	must(t, local.RetryPorts(func() error {
		node.port, node.busPort = local.FreePort(), local.FreePort()
		options.Config = fmt.Sprintf("tls-port %d\ncluster-port %d\ntls-ca-cert-file %q\ntls-cert-file %q\ntls-key-file %q\n",
			node.port, node.busPort, a.CA, a.serverCert, a.serverKey) +
			fmt.Sprintf("tls-replication yes\nuser %s on >%s %s\n%s", local.Role, a.Password, rules, config)
		server, err := local.StartRedis(t.Context(), t.TempDir(), options)
		if err == nil {
			node.RedisNode = adoptRedis(t, server, options.Password)
		}
		return err
	}))
	return node
}

func (a RedisAccess) url(port int, query url.Values) string {
	u := url.URL{Scheme: "rediss", User: url.UserPassword(local.Role, a.Password), Host: local.Loopback(port), RawQuery: query.Encode()}
	return u.String()
}

// Standalone starts one server.
func (a RedisAccess) Standalone(t testing.TB) ManagedRedis {
	t.Helper()
	node := a.start(t, local.RedisOptions{Password: rand.Text()}, a.Rules)
	return ManagedRedis{a.url(node.port, a.query()), []*RedisNode{node.RedisNode}}
}

// Sentinel starts one server under one sentinel.
func (a RedisAccess) Sentinel(t testing.TB) ManagedRedis {
	t.Helper()
	password := rand.Text()
	node := a.start(t, local.RedisOptions{Password: password}, a.Rules)
	config := fmt.Sprintf("sentinel monitor %[1]s 127.0.0.1 %d 1\nsentinel auth-pass %[1]s %[3]s", sentinelName, node.port, password)
	sentinel := a.start(t, local.RedisOptions{Password: password, Sentinel: true, Config: config}, a.SentinelRules)
	query := a.query()
	query.Set("master_name", sentinelName)
	query.Set("username", local.Role)
	query.Set("password", a.Password)
	return ManagedRedis{a.url(sentinel.port, query), []*RedisNode{node.RedisNode, sentinel.RedisNode}}
}

// Cluster starts two primaries that share the slots.
func (a RedisAccess) Cluster(t testing.TB) ManagedRedis {
	t.Helper()
	ctx, options := t.Context(), local.RedisOptions{Password: rand.Text(), Config: "cluster-enabled yes\ntls-cluster yes"}
	first, second := a.start(t, options, a.Rules), a.start(t, options, a.Rules)
	must(t, first.Client.ClusterAddSlotsRange(ctx, 0, clusterSlots/2-1).Err())
	must(t, second.Client.ClusterAddSlotsRange(ctx, clusterSlots/2, clusterSlots-1).Err())
	must(t, first.Client.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", second.port, second.busPort).Err())
	nodes := []*RedisNode{first.RedisNode, second.RedisNode}
	for _, node := range nodes {
		Eventually(t, "the cluster has formed", func() bool {
			return strings.Contains(node.Client.ClusterInfo(ctx).Val(), "cluster_state:ok")
		})
	}
	query := a.query()
	query.Set("cluster", "true")
	return ManagedRedis{a.url(first.port, query), nodes}
}
