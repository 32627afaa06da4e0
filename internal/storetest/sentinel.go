package storetest

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/local"
)

const sentinelName = "sluice"

// RedisSentinel is a primary and a replica under three sentinels, which replace a primary that is silent for
// two seconds.
type RedisSentinel struct {
	URL       string // for redis.ParseFailoverURL
	Nodes     []*RedisNode
	Sentinels []*RedisNode
	t         testing.TB
}

// Sentinel starts a set for this test alone, and waits until it is able to fail over.
func Sentinel(t testing.TB) *RedisSentinel {
	t.Helper()
	return startSentinel(t, startRedisNode)
}

func startSentinel(t testing.TB, startNode func(testing.TB, local.RedisOptions) *RedisNode) *RedisSentinel {
	t.Helper()
	password := rand.Text()
	const quickSync = "repl-diskless-sync-delay 0\n"
	primary := startNode(t, local.RedisOptions{Password: password, Config: quickSync})
	hostAndPort := strings.Replace(primary.Addr, ":", " ", 1)
	replica := startNode(t, local.RedisOptions{Password: password, Config: quickSync + "replicaof " + hostAndPort})
	// Sentinels look for replicas at once, and then only every ten seconds.
	Eventually(t, "the replica follows", func() bool { return follows(t, replica, primary) })

	s := &RedisSentinel{Nodes: []*RedisNode{primary, replica}, t: t}
	config := fmt.Sprintf(`sentinel monitor %[1]s %s 2
sentinel auth-pass %[1]s %[3]s
sentinel down-after-milliseconds %[1]s 2000
sentinel failover-timeout %[1]s 5000`, sentinelName, hostAndPort, password)
	for range 3 {
		s.Sentinels = append(s.Sentinels, startRedisNode(t, local.RedisOptions{Password: password, Config: config, Sentinel: true}))
	}
	s.awaitSentinels("every sentinel knows the others and the replica", "slaves=1,sentinels=3")
	s.URL = redisURL(s.Sentinels, url.Values{"master_name": {sentinelName}, "password": {password}})
	return s
}

func follows(t testing.TB, replica, primary *RedisNode) bool {
	_, port, _ := net.SplitHostPort(primary.Addr)
	info := replica.Client.Info(t.Context(), "replication").Val()
	return strings.Contains(info, "master_port:"+port+"\r") && strings.Contains(info, "master_link_status:up")
}

func (s *RedisSentinel) awaitSentinels(what, info string) {
	s.t.Helper()
	for _, sentinel := range s.Sentinels {
		Eventually(s.t, what, func() bool {
			return strings.Contains(sentinel.Client.Info(s.t.Context(), "sentinel").Val(), info)
		})
	}
}

// Primary is the node that the first sentinel names as the primary now.
func (s *RedisSentinel) Primary() *RedisNode {
	s.t.Helper()
	named, err := s.Sentinels[0].Client.Do(s.t.Context(), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", sentinelName).StringSlice()
	must(s.t, err)
	return s.Nodes[slices.IndexFunc(s.Nodes, func(node *RedisNode) bool { return node.Addr == strings.Join(named, ":") })]
}

// Replica is the other node.
func (s *RedisSentinel) Replica() *RedisNode {
	s.t.Helper()
	return s.Nodes[1-slices.Index(s.Nodes, s.Primary())]
}

// StopFollowing lets the replica catch up and then cuts it off, so that the next Failover loses every later write.
// Fail over within twenty seconds: sentinels do not promote a replica that was cut off for longer.
func (s *RedisSentinel) StopFollowing() {
	s.t.Helper()
	ctx, primary, replica := s.t.Context(), s.Primary(), s.Replica()
	Eventually(s.t, "the replica has caught up", func() bool {
		conn := primary.Client.Conn() // WAIT waits for what its own connection sent
		defer conn.Close()
		return conn.Publish(ctx, "storetest", "").Err() == nil && conn.Wait(ctx, 1, time.Second).Val() == 1
	})
	must(s.t, replica.Client.ConfigSet(ctx, "masterauth", "wrong").Err())
	must(s.t, primary.Client.ClientKillByFilter(ctx, "TYPE", "replica").Err())
}

// Failover kills the primary, waits until every sentinel names the replica instead, and brings the old primary
// back, empty, as its replica. It returns the new primary.
func (s *RedisSentinel) Failover() *RedisNode {
	s.t.Helper()
	ctx, old, next := s.t.Context(), s.Primary(), s.Replica()
	must(s.t, old.Kill())
	s.awaitSentinels("every sentinel names the new primary", "address="+next.Addr+",")
	must(s.t, next.Client.ConfigSet(ctx, "masterauth", next.Client.Options().Password).Err())

	must(s.t, old.Restart(ctx))
	host, port, _ := net.SplitHostPort(next.Addr)
	Eventually(s.t, "the old primary follows the new one", func() bool {
		return old.Client.Do(ctx, "REPLICAOF", host, port).Err() == nil && follows(s.t, old, next)
	})
	return next
}
