// Package fleettest runs Sluice's real programs on real stores, and plays its users. Only tests import it.
package fleettest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/storetest"
)

// The secrets of every test's fleet.
const (
	Secret      = "a-test-secret-that-signs-tokens"
	JWTSecret   = "a-test-secret-that-signs-the-logins"
	AdminToken  = "a-test-token-for-the-admin"
	ShopToken   = "a-test-token-for-the-shop"
	ViewerToken = "a-test-token-for-the-viewer"
)

// Fleet is one installation. Its processes stop with the test, and their logs are shown if it failed.
type Fleet struct {
	T      testing.TB
	Stores storetest.Env
	// Env is given to every process. A later entry overrides an earlier one.
	Env []string
	// Programs is a folder of programs to run from now on, in place of the working tree's.
	Programs string
	// Admin calls the admin API with the admin token.
	Admin *api.Client
	// Ingest and Notifier are the first of each that was started.
	Ingest, Notifier *Service

	*shared
}

// shared is the same for a test and its subtests.
type shared struct {
	owner   testing.TB
	dir     string
	started atomic.Int64
	pools   pools

	mu       sync.Mutex
	services []*Service
}

// For returns the same fleet for a subtest, so that a failure is the subtest's.
func (f *Fleet) For(t testing.TB) *Fleet {
	sub := *f
	sub.T = t
	return &sub
}

// Service is one running program.
type Service struct {
	*local.Process
	// URL is its API, and Ops its health and metrics. Both stay the same across a Restart.
	URL, Ops string
}

// Start runs admin, ingest, consumer and notifier on the package's shared stores.
func Start(t testing.TB, env ...string) *Fleet {
	f := New(t, storetest.New(t), env...)
	f.StartAll("admin", "ingest", "consumer", "notifier")
	return f
}

// New migrates the stores and starts nothing.
func New(t testing.TB, stores storetest.Env, env ...string) *Fleet {
	f := Unmigrated(t, stores, env...)
	f.MustRun("migrate")
	return f
}

// Unmigrated leaves the stores as they are.
func Unmigrated(t testing.TB, stores storetest.Env, env ...string) *Fleet {
	return &Fleet{T: t, Stores: stores, shared: &shared{owner: t, dir: t.TempDir()}, Env: append([]string{
		"SLUICE_DATABASE_URL=" + stores.DatabaseURL,
		"SLUICE_REDIS_URL=" + stores.RedisURL,
		"SLUICE_KAFKA_BROKERS=" + strings.Join(stores.KafkaBrokers, ","),
		"SLUICE_PREFIX=" + stores.Prefix,
		"SLUICE_SECRET=" + Secret,
		"SLUICE_JWT_SECRET=" + JWTSecret,
		"SLUICE_ADMIN_TOKEN=" + AdminToken,
		"SLUICE_SHOP_TOKEN=" + ShopToken,
		"SLUICE_VIEWER_TOKEN=" + ViewerToken,
		"GORACE=atexit_sleep_ms=0",
	}, env...)}
}

// StartAll starts one process of each kind, in turn, and returns them.
func (f *Fleet) StartAll(kinds ...string) []*Service {
	f.T.Helper()
	services := make([]*Service, len(kinds))
	for i, kind := range kinds {
		services[i] = f.Start(kind)
	}
	return services
}

// Start starts an "ingest", "consumer", "notifier" or "admin", and waits until it is ready.
func (f *Fleet) Start(kind string, env ...string) *Service {
	f.T.Helper()
	return f.Launch(kind, `"msg":"ready"`, env...)
}

// Launch is Start, but waits only until the process has logged this text.
func (f *Fleet) Launch(kind, logged string, env ...string) *Service {
	f.T.Helper()
	s := &Service{}
	command := local.Command{Name: kind, Ready: logged}
	if kind == "admin" {
		command.Path, command.Args = f.binary("sluice"), []string{"admin"}
	} else {
		command.Path = f.binary(kind)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := local.RetryPorts(func() (err error) {
		listen, ops := local.Loopback(local.FreePort()), local.Loopback(local.FreePort())
		s.URL, s.Ops = "http://"+listen, "http://"+ops
		command.Log = filepath.Join(f.dir, fmt.Sprintf("%s-%d.log", kind, f.started.Add(1)))
		command.Env = append(append([]string{"SLUICE_LISTEN=" + listen, "SLUICE_OPS_LISTEN=" + ops}, f.Env...), env...)
		s.Process, err = local.StartProcess(ctx, command)
		return err
	}); err != nil {
		f.T.Fatal(err)
	}
	f.T.Cleanup(func() { f.finish(s) })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.services = append(f.services, s)

	switch {
	case kind == "admin" && f.Admin == nil:
		f.Admin = &api.Client{URL: s.URL, Token: AdminToken}
		f.Env = append(f.Env, "SLUICE_ADMIN_URL="+s.URL)
	case kind == "ingest" && f.Ingest == nil:
		f.Ingest = s
	case kind == "notifier" && f.Notifier == nil:
		f.Notifier = s
	}
	return s
}

// A JWT, a ticket or token, and the fleet's secrets.
var leak = regexp.MustCompile(`eyJ[\w-]{10,}\.|\bAA[\w-]{46}|a-test-(secret|token)`)

// finish kills the process, and fails the test for what its log must never hold.
func (f *Fleet) finish(s *Service) {
	_ = s.Kill()
	log := s.Output()
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") || leak.MatchString(log) {
		f.T.Errorf("%s logged a race, a panic or a secret", filepath.Base(s.Log()))
	}
	if f.T.Failed() {
		f.T.Logf("%s:\n%s", filepath.Base(s.Log()), log[max(0, len(log)-6000):])
	}
}

// Output is what the process has logged.
func (s *Service) Output() string {
	log, _ := os.ReadFile(s.Log())
	return string(log)
}

// Command prepares one of the programs with the fleet's settings. It is killed when the test ends.
func (f *Fleet) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.T.Context(), f.binary(program), args...)
	cmd.Env = append(os.Environ(), f.Env...)
	return cmd
}

func (f *Fleet) binary(name string) string {
	if f.Programs != "" {
		return filepath.Join(f.Programs, name)
	}
	return Binary(f.T, name)
}

// Run runs `sluice` and returns what it printed. If it failed, the error holds its standard error.
func (f *Fleet) Run(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := f.Command("sluice", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("sluice %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

// MustRun is Run for a command that must succeed.
func (f *Fleet) MustRun(args ...string) string {
	f.T.Helper()
	out, err := f.Run(args...)
	if err != nil {
		f.T.Fatalf("%v\n%s", err, out)
	}
	return out
}

// Root is the module's folder.
var Root = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	return strings.TrimSpace(string(out))
})

// The programs go to a folder that stays, so Go links them again only after a change.
var build = sync.OnceValues(func() (string, error) {
	// Packages take turns, or one could copy a program over that which another is starting.
	lock, err := os.Open(Root())
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	dir := filepath.Join(Root(), "bin", "test", strings.Join(buildFlags, ""))
	cmd := exec.Command("go", append(append([]string{"build"}, buildFlags...), "-o", dir+"/", "./cmd/...")...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return dir, nil
})

// buildFlags gains -race when the tests themselves have it.
var buildFlags []string

// Binary returns the path of "ingest", "consumer", "notifier" or "sluice", built from the working tree.
func Binary(t testing.TB, name string) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}
