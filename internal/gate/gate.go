// Package gate holds all of Sluice's Redis: tokens, claims, and the record of each order that tickets are read from.
// Everything in it can be rebuilt from Postgres and Kafka.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/retry"
)

const callTimeout = 2 * time.Second

// Gate is a connection to one installation's keys.
type Gate struct {
	client  redis.UniversalClient
	prefix  string
	breaker *retry.Breaker
	// skewMillis is how far Redis's clock was ahead of ours at the last script.
	skewMillis atomic.Int64
}

var routeLogs sync.Once

// Open prepares a connection without waiting for Redis. A URL with master_name=NAME
// is that of a Sentinel, and one with cluster=true that of a Cluster.
func Open(redisURL, prefix string, log *slog.Logger) (*Gate, error) {
	if redisURL == "" {
		return nil, errors.New("SLUICE_REDIS_URL is not set: give it as redis://:password@host:6379")
	}
	client, err := connect(redisURL)
	if err != nil {
		return nil, fmt.Errorf("SLUICE_REDIS_URL must look like redis://:password@host:6379: %w", err)
	}
	routeLogs.Do(func() { redis.SetLogger(debugLog{log}) })
	return &Gate{client: client, prefix: prefix, breaker: retry.NewBreaker("redis", callTimeout, answered, log)}, nil
}

func connect(redisURL string) (redis.UniversalClient, error) {
	u, err := url.Parse(redisURL)
	if err != nil {
		return nil, errors.New("it is not a URL") // the parser's message would quote the password
	}
	query := u.Query()
	cluster := query.Get("cluster") == "true"
	query.Del("cluster")
	// Every script may safely run twice, so one resend hides a connection that died while idle.
	for option, value := range map[string]string{"max_retries": "1", "dial_timeout": "1s", "protocol": "2"} {
		if !query.Has(option) {
			query.Set(option, value)
		}
	}
	u.RawQuery = query.Encode()
	switch {
	case cluster:
		options, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		return redis.NewClusterClient(options), nil
	case query.Has("master_name"):
		options, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		return redis.NewFailoverClient(options), nil
	default:
		options, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		return redis.NewClient(options), nil
	}
}

// Close drops the connections.
func (g *Gate) Close() { _ = g.client.Close() }

// Up reports whether Redis answered lately.
func (g *Gate) Up() bool { return g.breaker.Closed() }

// Check refuses, with a Permanent error, a Redis that would drop live keys to make room.
func (g *Gate) Check(ctx context.Context) error {
	check := func(ctx context.Context, node redis.Cmdable) error {
		info, err := node.Info(ctx, "memory").Result()
		if redis.IsAuthError(err) || redis.IsPermissionError(err) {
			return retry.Permanent(fmt.Errorf("SLUICE_REDIS_URL: check its user and password, and that the user may run INFO: %w", err))
		}
		if err == nil && !strings.Contains(info, "maxmemory_policy:noeviction") {
			return retry.Permanent(errors.New("this Redis evicts keys, which would lose claims: set `maxmemory-policy noeviction`"))
		}
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if cluster, ok := g.client.(*redis.ClusterClient); ok {
		return cluster.ForEachShard(ctx, func(ctx context.Context, node *redis.Client) error { return check(ctx, node) })
	}
	return check(ctx, g.client)
}

// call adds the timeout and the breaker to one round trip.
func (g *Gate) call(ctx context.Context, do func(context.Context) error) error {
	return g.breaker.Do(ctx, do)
}

// answered tells an error about one key or script from one about the server.
func answered(err error) bool {
	return errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "WRONGTYPE") || strings.Contains(err.Error(), "user_script")
}

type debugLog struct{ log *slog.Logger }

func (d debugLog) Printf(ctx context.Context, format string, args ...any) {
	d.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
