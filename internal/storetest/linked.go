package storetest

import (
	"fmt"
	"net"
	"testing"

	"github.com/sluice/sluice/internal/local"
)

// LinkedApacheKafka is ApacheKafka with a link between each broker and its clients. The brokers reach each other directly.
func LinkedApacheKafka(t testing.TB, n int) (*KafkaCluster, []*Link) {
	t.Helper()
	links := make([]*Link, n)
	for i := range links {
		links[i] = newLink(t)
	}
	cluster, err := startApache(t.Context(), t.TempDir(), n, func(node kafkaNode) []string {
		return []string{fmt.Sprintf("advertised.listeners=CLIENT://%s,PEER://%s", links[node.id].Addr, node.peer)}
	})
	must(t, err)
	t.Cleanup(func() { check(t, cluster.kill()) })
	for i, link := range links {
		link.serve(cluster.Brokers[i])
		cluster.Brokers[i] = link.Addr
	}
	return cluster, links
}

// LinkedSentinel is Sentinel with a link before each node, which clients, sentinels and the other node all go through.
func LinkedSentinel(t testing.TB) *RedisSentinel {
	t.Helper()
	return startSentinel(t, func(t testing.TB, options local.RedisOptions) *RedisNode {
		link := newLink(t)
		_, port, _ := net.SplitHostPort(link.Addr)
		options.Config += "\nreplica-announce-port " + port
		node := startRedisNode(t, options)
		link.serve(node.Addr)
		node.Addr, node.Link = link.Addr, link
		return node
	})
}
