// Package storetest gives tests real stores, and ways to break them. Only tests import it.
//
// Kafka is an in-process broker, or Apache Kafka if SLUICE_TEST_KAFKA is "apache".
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/lib/pq" // the driver that makes each test's database
	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/local"
)

const patience = time.Minute

// Env is where one test keeps its data.
type Env struct {
	local.Addresses
	Prefix string // for the test's Redis keys, topics and groups
}

// shared holds the stores that a package's tests have in common.
var shared struct {
	dir   string
	once  sync.Once
	trio  *trio
	err   error
	admin *sql.DB
}

// Main is the body of TestMain in a package that calls New. It runs the tests, removes the stores and exits.
func Main(m interface{ Run() int }) {
	var err error
	code := 1
	if shared.dir, err = os.MkdirTemp("", "sluice-test-"); err == nil {
		code = m.Run()
		err = stopShared()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "storetest:", err)
		code = 1
	}
	os.Exit(code)
}

func startShared() {
	if shared.trio, shared.err = startTrio(context.Background(), shared.dir, nil); shared.err != nil {
		return
	}
	if shared.admin, shared.err = sql.Open("postgres", shared.trio.postgres.SuperuserURL); shared.err == nil {
		shared.admin.SetMaxOpenConns(4)
	}
}

func stopShared() error {
	var err error
	if shared.admin != nil {
		err = shared.admin.Close()
	}
	if shared.trio != nil {
		err = errors.Join(err, shared.trio.stop())
	}
	return errors.Join(err, os.RemoveAll(shared.dir))
}

// New returns an empty database and a prefix of the test's own, on stores that the package's tests share.
func New(t testing.TB) Env {
	t.Helper()
	if shared.dir == "" {
		t.Fatal("storetest.New needs: func TestMain(m *testing.M) { storetest.Main(m) }")
	}
	shared.once.Do(startShared)
	must(t, shared.err)

	env := shared.trio.env()
	_, err := shared.admin.ExecContext(t.Context(), "CREATE DATABASE "+env.Prefix+" OWNER "+local.Role)
	must(t, err)
	database, err := url.Parse(env.DatabaseURL)
	must(t, err)
	database.Path = env.Prefix
	env.DatabaseURL = database.String()
	return env
}

// Owned are stores that one test may break as it likes.
type Owned struct {
	Env
	Postgres, Redis *local.Process
	Kafka           *Link // all Kafka traffic passes through it
	SuperuserURL    string
}

// Own starts stores for this test alone.
func Own(t testing.TB) *Owned {
	t.Helper()
	link := newLink(t)
	stores, err := startTrio(t.Context(), t.TempDir(), link)
	must(t, err)
	t.Cleanup(func() { check(t, stores.stop()) })
	return &Owned{
		Env: stores.env(), Postgres: stores.postgres.Process, Redis: stores.redis.Process, Kafka: link,
		SuperuserURL: stores.postgres.SuperuserURL,
	}
}

// trio is one of each store.
type trio struct {
	postgres *local.Postgres
	redis    *local.Redis
	kafka    *broker
}

func startTrio(ctx context.Context, dir string, kafkaLink *Link) (*trio, error) {
	s := &trio{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.postgres, err = local.StartPostgres(ctx, filepath.Join(dir, "postgres"))
		return err
	})
	group.Go(func() (err error) {
		s.redis, err = local.StartRedis(ctx, filepath.Join(dir, "redis"), local.RedisOptions{})
		return err
	})
	group.Go(func() (err error) {
		s.kafka, err = startBroker(ctx, filepath.Join(dir, "kafka"), kafkaLink)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *trio) env() Env {
	return Env{
		Addresses: local.Addresses{DatabaseURL: s.postgres.URL, RedisURL: s.redis.URL, KafkaBrokers: []string{s.kafka.addr}},
		Prefix:    "t" + strings.ToLower(rand.Text()[:12]),
	}
}

func (s *trio) stop() error {
	var err error
	if s.kafka != nil {
		err = s.kafka.stop()
	}
	if s.redis != nil {
		err = errors.Join(err, s.redis.Kill())
	}
	if s.postgres != nil {
		err = errors.Join(err, s.postgres.Stop()) // killed, it would leave its shared memory behind
	}
	return err
}

// Eventually waits until cond holds, and fails the test if it does not within a minute.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s in vain for: %s", patience, what)
		}
		time.Sleep(pause)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}
