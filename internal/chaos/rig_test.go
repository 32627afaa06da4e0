//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9/logging"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/storetest"
)

// rig is the installation under test. Every connection to a store passes through a link that can fail.
type rig struct {
	*fleettest.Fleet
	postgres     *local.Postgres
	postgresLink *storetest.Link
	redis        *storetest.RedisSentinel
	kafka        *storetest.KafkaCluster
	kafkaLinks   []*storetest.Link
	members      map[string][]*member
	losses       losses
}

// member is one of Sluice's processes, with the way to it and its own way to Postgres.
type member struct {
	*fleettest.Service
	door     *door
	postgres *storetest.Link
}

func startRig(t *testing.T) *rig {
	logging.Disable() // The rig asks nodes that it has killed.
	r := &rig{members: map[string][]*member{}}
	var err error
	if r.postgres, err = local.StartPostgres(t.Context(), t.TempDir()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.postgres.Stop() })
	database, err := url.Parse(r.postgres.URL)
	if err != nil {
		t.Fatal(err)
	}
	r.postgresLink = storetest.Proxy(t, database.Host)
	r.redis = storetest.LinkedSentinel(t)
	r.kafka, r.kafkaLinks = storetest.LinkedApacheKafka(t, 3)
	r.Fleet = fleettest.New(t, storetest.Env{
		Addresses: local.Addresses{DatabaseURL: r.postgres.URL, RedisURL: r.redis.URL, KafkaBrokers: r.kafka.Brokers}, Prefix: "sluice",
	})
	for _, kind := range []string{"admin", "ingest", "ingest", "consumer", "consumer", "notifier", "notifier"} {
		m := &member{postgres: storetest.Proxy(t, r.postgresLink.Addr)}
		database.Host = m.postgres.Addr
		m.Service = r.Start(kind, "SLUICE_DATABASE_URL="+database.String())
		m.door = newDoor(strings.TrimPrefix(m.URL, "http://"))
		r.members[kind] = append(r.members[kind], m)
	}
	t.Cleanup(r.inspect)
	return r
}

// inspect fails the run for a process that ended by itself, and keeps the logs for `go test -artifacts`.
func (r *rig) inspect() {
	processes := map[string]*local.Process{"postgres": r.postgres.Process}
	for kind, members := range r.members {
		for i, m := range members {
			processes[fmt.Sprint(kind, "-", i)] = m.Process
		}
	}
	for i, node := range r.redis.Nodes {
		processes[fmt.Sprint("redis-", i)] = node.Process
	}
	for i, broker := range r.kafka.Processes {
		processes[fmt.Sprint("kafka-", i)] = broker
	}
	for name, p := range processes {
		select {
		case err := <-p.Failed():
			r.T.Error(err)
		default:
		}
		log, _ := os.ReadFile(p.Log())
		if err := os.WriteFile(filepath.Join(r.T.ArtifactDir(), name+".log"), log, 0o600); err != nil {
			r.T.Error(err)
		}
	}
}

// rows reads the two tables themselves, so that an intent in both shows twice.
func (r *rig) rows(ctx context.Context) (rows []Row, err error) {
	err = r.DB().SelectContext(ctx, &rows, `
		SELECT id, ticket, sale_id AS sale, shopper_id AS shopper, variant, quantity, status, '' AS reason,
		       payment_ref AS paymentref, created_at AS writtenat, changed_at AS changedat, pay_by AS payby FROM orders
		UNION ALL
		SELECT id, ticket, sale_id, shopper_id, variant, quantity, status, reason, '', changed_at, changed_at, NULL FROM unfilled`)
	return rows, err
}
