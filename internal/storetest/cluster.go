package storetest

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/local"
)

const (
	clusterSlots     = 16384
	clusterPrimaries = 3
)

// RedisCluster is three primaries that share the slots evenly.
type RedisCluster struct {
	URL   string // for redis.ParseClusterURL, once the parameter cluster=true is taken out
	Nodes []*RedisNode
}

// Cluster starts a cluster for this test alone, and waits until every node serves.
func Cluster(t testing.TB) *RedisCluster {
	t.Helper()
	ctx, password := t.Context(), rand.Text()
	var nodes []*RedisNode
	for i := range clusterPrimaries {
		node, busPort := startClusterNode(t, password)
		must(t, node.Client.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		must(t, node.Client.ClusterAddSlotsRange(ctx, i*clusterSlots/clusterPrimaries, (i+1)*clusterSlots/clusterPrimaries-1).Err())
		host, port, _ := net.SplitHostPort(node.Addr)
		for _, earlier := range nodes {
			must(t, earlier.Client.Do(ctx, "CLUSTER", "MEET", host, port, busPort).Err())
		}
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		Eventually(t, "the cluster has formed", func() bool {
			return strings.Contains(node.Client.ClusterInfo(ctx).Val(), "cluster_state:ok")
		})
	}
	return &RedisCluster{URL: redisURL(nodes, url.Values{"cluster": {"true"}}), Nodes: nodes}
}

func startClusterNode(t testing.TB, password string) (node *RedisNode, busPort int) {
	t.Helper()
	var server *local.Redis
	must(t, local.RetryPorts(func() (err error) {
		busPort = local.FreePort()
		config := fmt.Sprintf("cluster-enabled yes\ncluster-port %d", busPort)
		server, err = local.StartRedis(t.Context(), t.TempDir(), local.RedisOptions{Password: password, Config: config})
		return err
	}))
	return adoptRedis(t, server, password), busPort
}
