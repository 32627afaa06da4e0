package local

import (
	"context"
	"database/sql"
	"errors"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/lib/pq"
	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go"
)

// onlyRedis makes Start leave out the other two stores.
var onlyRedis = Addresses{DatabaseURL: "given", KafkaBrokers: []string{"given"}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}

func eventually(t *testing.T, what string, cond func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if poll(ctx, func() (bool, error) { return cond(), nil }) != nil {
		t.Fatal("waited in vain for:", what)
	}
}

func start(t *testing.T, dir string, given Addresses) *Stores {
	t.Helper()
	stores, err := Start(t.Context(), dir, given)
	must(t, err)
	t.Cleanup(func() { _ = stores.Close() })
	return stores
}

// query runs SQL on a new connection and returns its one value.
func query(t *testing.T, url, statement string) (value string) {
	t.Helper()
	db, err := sql.Open("postgres", url)
	must(t, err)
	defer db.Close()
	must(t, db.QueryRowContext(t.Context(), statement).Scan(&value))
	return value
}

func pingRedis(t *testing.T, url string) error {
	t.Helper()
	options, err := redis.ParseURL(url)
	must(t, err)
	client := redis.NewClient(options)
	defer client.Close()
	return client.Ping(t.Context()).Err()
}

func kafkaClient(a Addresses) *kafka.Client {
	return &kafka.Client{Addr: kafka.TCP(a.KafkaBrokers...), Transport: &kafka.Transport{}}
}

func writeData(t *testing.T, a Addresses) {
	t.Helper()
	query(t, a.DatabaseURL, "CREATE TABLE orders AS SELECT 'größe' AS variant; SELECT 1")
	_, err := kafkaClient(a).CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: "intents", NumPartitions: 1, ReplicationFactor: 1}},
	})
	must(t, err)
	produce(t, a)
}

func produce(t *testing.T, a Addresses) (offset int64) {
	t.Helper()
	result, err := kafkaClient(a).Produce(t.Context(), &kafka.ProduceRequest{
		Topic: "intents", RequiredAcks: kafka.RequireAll, Records: kafka.NewRecordReader(kafka.Record{Value: kafka.NewBytes([]byte("x"))}),
	})
	must(t, err)
	must(t, result.Error)
	return result.BaseOffset
}

func wantData(t *testing.T, a Addresses) {
	t.Helper()
	if got := query(t, a.DatabaseURL, "SELECT variant || length(variant) FROM orders"); got != "größe5" {
		t.Errorf("Postgres holds %q", got)
	}
	if offset := produce(t, a); offset != 1 {
		t.Errorf("Kafka held %d records, want 1", offset)
	}
	must(t, pingRedis(t, a.RedisURL))
}

func TestRestartKeepsDataAndAddresses(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), `it's a "private" $folder`)
	must(t, os.Mkdir(dir, 0o700))
	first := start(t, dir, Addresses{})
	writeData(t, first.Addresses)
	_, err := Start(t.Context(), dir, Addresses{})
	wantError(t, err, "in use")
	must(t, first.Close())

	second := start(t, dir, Addresses{})
	if !reflect.DeepEqual(first.Addresses, second.Addresses) {
		t.Error("the addresses changed")
	}
	must(t, second.Postgres.Kill())
	must(t, second.Postgres.Restart(t.Context()))
	wantData(t, second.Addresses)
	if len(second.Failed()) > 0 {
		t.Errorf("Kill counted as a failure: %v", <-second.Failed())
	}
	for _, name := range []string{".", "postgres/password", "postgres/superuser-password", "redis/password", "redis/redis.conf"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}

func TestStoresAreGuarded(t *testing.T) {
	t.Parallel()
	stores := start(t, t.TempDir(), Addresses{})
	const settings = `SELECT concat_ws(' ', current_setting('is_superuser'), current_setting('fsync'), current_setting('listen_addresses'))`
	if got := query(t, stores.DatabaseURL, settings); got != "off on 127.0.0.1" {
		t.Errorf("superuser, fsync and address are %q", got)
	}
	wrongPassword := func(address string) string {
		u, err := url.Parse(address)
		must(t, err)
		u.User = url.UserPassword(u.User.Username(), "wrong")
		return u.String()
	}
	db, err := sql.Open("postgres", wrongPassword(stores.SuperuserURL))
	must(t, err)
	defer db.Close()
	wantError(t, db.PingContext(t.Context()), "password authentication failed")
	wantError(t, pingRedis(t, wrongPassword(stores.RedisURL)), "WRONGPASS")
}

func TestTakenPortsAreReplaced(t *testing.T) {
	t.Parallel()
	taken, err := listen(0)
	must(t, err)
	defer taken.Close()
	port := strconv.Itoa(int(netip.MustParseAddrPort(taken.Addr().String()).Port()))
	dir := t.TempDir()
	for _, store := range []string{"postgres", "redis", "kafka"} {
		must(t, os.Mkdir(filepath.Join(dir, store), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, store, "port"), []byte(port), 0o600))
	}
	stores := start(t, dir, Addresses{})
	writeData(t, stores.Addresses)
	wantData(t, stores.Addresses)
}

func TestFailedReportsADeath(t *testing.T) {
	t.Parallel()
	stores := start(t, t.TempDir(), onlyRedis)
	if stores.Postgres != nil || stores.DatabaseURL != "given" {
		t.Error("a given store was started")
	}
	must(t, syscall.Kill(stores.Redis.Pid(), syscall.SIGKILL))
	wantError(t, <-stores.Failed(), "Redis: ended by itself")
}

func TestMissingProgramNamesItsInstallCommand(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Start(t.Context(), t.TempDir(), onlyRedis)
	wantError(t, err, "install redis")
}

func TestStopThawsAndReturnsTheExitError(t *testing.T) {
	t.Parallel()
	p, err := StartProcess(t.Context(), Command{
		Name: "shell", Path: "sh", Args: []string{"-c", `trap 'exit 3' TERM; echo up; while :; do sleep 0.05; done`},
		Log: filepath.Join(t.TempDir(), "log"), Ready: "up",
	})
	must(t, err)
	must(t, p.Freeze())
	if exit, ok := errors.AsType[*exec.ExitError](p.Stop()); !ok || exit.ExitCode() != 3 {
		t.Fatalf("got %v, want exit status 3", exit)
	}
}

func TestFreezeCoversBackends(t *testing.T) {
	t.Parallel()
	server, err := StartPostgres(t.Context(), t.TempDir())
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	db, err := sql.Open("postgres", server.URL)
	must(t, err)
	defer db.Close()
	must(t, db.PingContext(t.Context()))

	must(t, server.Freeze())
	answer := make(chan error, 1)
	go func() { answer <- db.PingContext(t.Context()) }()
	select {
	case err := <-answer:
		t.Fatalf("a frozen backend answered: %v", err)
	case <-time.After(300 * time.Millisecond):
	}
	must(t, server.Thaw())
	must(t, <-answer)
}
