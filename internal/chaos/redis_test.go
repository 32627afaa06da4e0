//go:build chaos

package chaos

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/storetest"
)

// losses are the times at which Redis may have lost claims.
type losses struct {
	mu    sync.Mutex
	spans []Span
}

func (l *losses) since(from time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spans = append(l.spans, Span{from, time.Now()})
}

// roles waits until one node follows the other and all sentinels agree. It returns them, and the id of their data's history.
func (r *rig) roles(ctx context.Context) (primary, replica *storetest.RedisNode, history string, err error) {
	for ctx.Err() == nil {
		for i, node := range r.redis.Nodes {
			other := r.redis.Nodes[1-i]
			info := other.Client.InfoMap(ctx, "replication").Val()["Replication"]
			if info["master_link_status"] == "up" && !slices.ContainsFunc(r.redis.Sentinels, func(s *storetest.RedisNode) bool {
				return !strings.Contains(s.Client.Info(ctx, "sentinel").Val(), "status=ok,address="+node.Addr+",")
			}) {
				return node, other, info["master_replid"], nil
			}
		}
		pause(ctx, 200*time.Millisecond)
	}
	return nil, nil, "", errors.New("the sentinels did not restore a primary with a replica")
}

// watchRedis notes each restart and failover, whether a fault forced it or the sentinels chose it.
func (r *rig) watchRedis(ctx context.Context) {
	var known string
	for seen := time.Now(); ctx.Err() == nil; pause(ctx, 500*time.Millisecond) {
		_, _, history, _ := r.roles(ctx)
		if known != "" && history != known {
			r.losses.since(seen)
		}
		known, seen = history, time.Now()
	}
}

func (r *rig) emptyRedis(ctx context.Context, primary *storetest.RedisNode) error {
	defer r.losses.since(time.Now())
	return primary.Client.FlushAllAsync(ctx).Err()
}

// failOver lets the replica fall behind for d and then kills the primary, so that the claims of that time are lost.
func (r *rig) failOver(ctx context.Context, primary, replica *storetest.RedisNode, d time.Duration) error {
	if err := errors.Join(
		replica.Client.ConfigSet(ctx, "masterauth", "wrong").Err(),
		primary.Client.ClientKillByFilter(ctx, "TYPE", "replica").Err(),
	); err != nil {
		return err
	}
	pause(ctx, d)
	if err := errors.Join(primary.Kill(), replica.Client.ConfigSet(ctx, "masterauth", replica.Client.Options().Password).Err()); err != nil {
		return err
	}
	for ctx.Err() == nil && !strings.Contains(replica.Client.Info(ctx, "replication").Val(), "role:master") {
		pause(ctx, 100*time.Millisecond)
	}
	return primary.Restart(ctx)
}
