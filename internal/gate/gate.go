// Package gate holds all of Sluice's Redis: tokens, claims, and the record of each order that tickets are read from.
// Everything in it can be rebuilt from Postgres and Kafka.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/secure"
)

const callTimeout = 2 * time.Second

// Gate is a connection to one installation's keys.
type Gate struct {
	client  redis.UniversalClient
	files   secure.Files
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
	client, files, err := connect(redisURL)
	if err != nil {
		return nil, fmt.Errorf("SLUICE_REDIS_URL: %w", err)
	}
	routeLogs.Do(func() { redis.SetLogger(debugLog{log}) })
	return &Gate{client: client, files: files, prefix: prefix, breaker: retry.NewBreaker("redis", callTimeout, answered, log)}, nil
}

// Close drops the connections.
func (g *Gate) Close() { _ = g.client.Close() }

// Breaker is for monitoring to read.
func (g *Gate) Breaker() *retry.Breaker { return g.breaker }

// call adds the timeout and the breaker to one round trip.
func (g *Gate) call(ctx context.Context, do func(context.Context) error) error {
	return g.breaker.Do(ctx, do)
}

// pipeline is call for several commands. A key that is missing is no error.
func (g *Gate) pipeline(ctx context.Context, fill func(context.Context, redis.Pipeliner)) error {
	return g.call(ctx, func(ctx context.Context) error {
		pipe := g.client.Pipeline()
		fill(ctx, pipe)
		if _, err := pipe.Exec(ctx); !errors.Is(err, redis.Nil) {
			return err
		}
		return nil
	})
}

// answered tells an error about one key or script from one about the server.
func answered(err error) bool {
	return errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "WRONGTYPE") || strings.Contains(err.Error(), "user_script")
}

type debugLog struct{ log *slog.Logger }

func (d debugLog) Printf(ctx context.Context, format string, args ...any) {
	d.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
