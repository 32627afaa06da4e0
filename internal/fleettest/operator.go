package fleettest

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"sync"

	"github.com/jmoiron/sqlx"
	_ "github.com/lib/pq" // the driver of DB
	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// Must sends JSON text, which may be empty, to the admin API, and reads the answer into reply unless that is nil.
func (f *Fleet) Must(method, path, body string, reply any) {
	f.T.Helper()
	if err := f.Try(method, path, body, reply); err != nil {
		f.T.Fatalf("%s %s %s: %v", method, path, body, err)
	}
}

// Try is Must for a call that may be refused.
func (f *Fleet) Try(method, path, body string, reply any) error {
	var request any
	if body != "" {
		request = json.RawMessage(body)
	}
	return f.Admin.Do(f.T.Context(), method, path, request, reply)
}

// Sale creates a sale from JSON terms. Unless they say otherwise, it has no captcha.
func (f *Fleet) Sale(id, terms string) (created api.Sale) {
	f.T.Helper()
	f.Must(http.MethodPut, api.SalePath(id), `{"captcha": "none", `+terms[1:], &created)
	return created
}

// Rules sets rules from JSON. The processes have them a moment later.
func (f *Fleet) Rules(rules string) {
	f.T.Helper()
	f.Must(http.MethodPatch, "/v1/rules", rules, nil)
}

// AwaitRules waits until every running process has the latest rules and sales. None may be frozen.
func (f *Fleet) AwaitRules() {
	f.T.Helper()
	revision := float64(f.Count(`SELECT revision FROM control`))
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.services {
		storetest.Eventually(f.T, "a process has the latest rules", func() bool {
			return s.Metric("sluice_revision") >= revision || s.Get("/healthz").HTTP == 0
		})
	}
}

// BusiestSecond is the most rows of the sale that were written within any one second.
func (f *Fleet) BusiestSecond(id string) int {
	f.T.Helper()
	return f.Count(`SELECT coalesce(max(n), 0) FROM (
		SELECT count(*) OVER (ORDER BY created_at RANGE '999999 microseconds' PRECEDING) AS n FROM orders WHERE sale_id = $1) AS seconds`, id)
}

// Status reads the fleet's status.
func (f *Fleet) Status() (status api.Status) {
	f.T.Helper()
	f.Must(http.MethodGet, "/v1/status", "", &status)
	return status
}

// AwaitDrained waits until the sale has nothing queued, and returns how it stands.
func (f *Fleet) AwaitDrained(id string) (s api.Sale) {
	f.T.Helper()
	storetest.Eventually(f.T, "sale "+id+" has nothing queued", func() bool {
		return f.Try(http.MethodGet, api.SalePath(id), "", &s) == nil && s.Queued == 0 && (s.State != sale.StatePaused || s.Paused)
	})
	return s
}

// Audit fails the test unless the stores agree about the sale.
func (f *Fleet) Audit(id string) (audit sale.Audit) {
	f.T.Helper()
	var err error
	storetest.Eventually(f.T, "the stores answer the audit", func() bool {
		err = f.Try(http.MethodGet, api.SalePath(id)+"/audit", "", &audit)
		return sale.CodeOf(err) != sale.Unavailable
	})
	if err != nil {
		f.T.Fatal(err)
	}
	if !audit.OK {
		f.T.Fatalf("the audit of %s found %q", id, audit.Problems)
	}
	return audit
}

// Get asks the process's operations address.
func (s *Service) Get(path string) Reply { return send(http.MethodGet, s.Ops+path, nil, "") }

// Metric reads one sample, such as `sluice_drained_total{status="confirmed"}`. One that is missing is 0.
func (s *Service) Metric(name string) float64 {
	reply := s.Get("/metrics")
	var value float64
	if match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindSubmatch(reply.Body); match != nil {
		value, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return value
}

type pools struct {
	dbOnce, redisOnce sync.Once
	db                *sqlx.DB
	redis             *redis.Client
}

// DB is a connection to the fleet's database, as the shop would have.
func (f *Fleet) DB() *sqlx.DB {
	f.pools.dbOnce.Do(func() {
		f.pools.db = sqlx.MustOpen("postgres", f.Stores.DatabaseURL)
		f.owner.Cleanup(func() { f.pools.db.Close() })
	})
	return f.pools.db
}

// Count runs a query that gives one number.
func (f *Fleet) Count(query string, args ...any) (n int) {
	f.T.Helper()
	if err := f.DB().Get(&n, query, args...); err != nil {
		f.T.Fatal(err)
	}
	return n
}

// Redis is a connection to a Redis that stands alone. The fleet's keys start with Stores.Prefix.
func (f *Fleet) Redis() *redis.Client {
	f.pools.redisOnce.Do(func() {
		options, err := redis.ParseURL(f.Stores.RedisURL)
		if err != nil {
			f.T.Fatal(err)
		}
		f.pools.redis = redis.NewClient(options)
		f.owner.Cleanup(func() { f.pools.redis.Close() })
	})
	return f.pools.redis
}

// EmptyRedis deletes the fleet's keys in one step, and nobody else's.
func (f *Fleet) EmptyRedis() {
	f.T.Helper()
	const script = `for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('UNLINK', key) end return 0`
	if err := f.Redis().Eval(context.Background(), script, nil, f.Stores.Prefix+":*").Err(); err != nil {
		f.T.Fatal(err)
	}
}
