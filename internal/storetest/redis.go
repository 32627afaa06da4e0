package storetest

import (
	"errors"
	"net/url"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/local"
)

// RedisNode is one server of a larger whole, with a client that talks to it alone.
type RedisNode struct {
	*local.Process
	Addr   string
	Client *redis.Client
	Link   *Link // set by LinkedSentinel; Client goes around it
}

func startRedisNode(t testing.TB, options local.RedisOptions) *RedisNode {
	t.Helper()
	server, err := local.StartRedis(t.Context(), t.TempDir(), options)
	must(t, err)
	return adoptRedis(t, server, options.Password)
}

func adoptRedis(t testing.TB, server *local.Redis, password string) *RedisNode {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Password: password})
	t.Cleanup(func() { check(t, errors.Join(client.Close(), server.Kill())) })
	return &RedisNode{Process: server.Process, Addr: server.Addr, Client: client}
}

// redisURL lists the nodes in the way that go-redis reads for both Sentinel and Cluster.
func redisURL(nodes []*RedisNode, query url.Values) string {
	for _, node := range nodes[1:] {
		query.Add("addr", node.Addr)
	}
	user := url.UserPassword("", nodes[0].Client.Options().Password)
	return (&url.URL{Scheme: "redis", User: user, Host: nodes[0].Addr, RawQuery: query.Encode()}).String()
}
