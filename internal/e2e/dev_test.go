package e2e

import (
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
)

// startDev runs `sluice dev` until it is ready, and returns it with its env file's lines.
func startDev(t *testing.T, dir string, env []string, args ...string) (*local.Process, []string) {
	t.Helper()
	process, err := local.StartProcess(context.Background(), local.Command{
		Name: "dev", Path: fleettest.Binary(t, "sluice"), Log: filepath.Join(t.TempDir(), "dev.log"), Ready: "Ctrl-C", Env: env,
		Args: append([]string{"dev", "--data-dir", dir, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"}, args...),
	})
	succeeds(t, err)
	t.Cleanup(func() { _ = process.Stop() })
	text, err := os.ReadFile(filepath.Join(dir, "env"))
	succeeds(t, err)
	return process, strings.Fields(string(text))
}

func devSetting(env []string, name string) string {
	for _, line := range env {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return value
		}
	}
	return ""
}

// newcomer is a clone in which `make run` is going.
type newcomer struct {
	t     *testing.T
	clone string
	dev   *local.Process
	env   []string
}

func startNewcomer(t *testing.T) *newcomer {
	n := &newcomer{t: t, clone: t.TempDir()}
	succeeds(t, os.Symlink(filepath.Dir(fleettest.Binary(t, "sluice")), filepath.Join(n.clone, "bin")))
	n.dev, n.env = startDev(t, filepath.Join(n.clone, ".sluice"), nil)
	return n
}

func (n *newcomer) shell(script string) string {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-ec", strings.ReplaceAll(script, "http://127.0.0.1:8080", devSetting(n.env, "SLUICE_URL")))
	// A group of its own, so that what a failed script left in the background ends with it.
	cmd.Dir, cmd.SysProcAttr = n.clone, &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.CombinedOutput()
	if err != nil {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		n.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func shellBlocks(t *testing.T, page string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join(fleettest.Root(), page))
	succeeds(t, err)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

func TestTheTourScalesBreaksAndReplays(t *testing.T) {
	t.Parallel()
	out := startNewcomer(t).shell(strings.Join(shellBlocks(t, "docs/tour.md"), "\n"))
	for _, seen := range []string{"Failed orders: 3.", "Replayed 3 of 3.", `"status":"confirmed"`, "agree"} {
		mentions(t, out, seen)
	}
}

func TestTheReadmeTakesANewcomerToAConfirmedTicket(t *testing.T) {
	t.Parallel()
	n, blocks := startNewcomer(t), shellBlocks(t, "README.md")
	mentions(t, blocks[0], "make run")
	mentions(t, n.shell(blocks[1]), `"status":"confirmed"`)
	n.shell(blocks[2])

	// A stop leaves no store behind, and a start from a shell that holds the env file finds all as it was.
	succeeds(t, n.dev.Stop())
	for _, store := range []string{"SLUICE_DATABASE_URL", "SLUICE_REDIS_URL"} {
		address, _ := url.Parse(devSetting(n.env, store))
		if conn, err := net.Dial("tcp", address.Host); err == nil {
			conn.Close()
			t.Errorf("the store of %s still answers", store)
		}
	}
	_, again := startDev(t, filepath.Join(n.clone, ".sluice"), n.env)
	equal(t, "the secret", devSetting(again, "SLUICE_SECRET"), devSetting(n.env, "SLUICE_SECRET"))
	mentions(t, n.shell("set -a; . .sluice/env; bin/sluice sale show demo --json"), `"remaining": 999`)
}

func TestStoresOnlyServesSeparatePrograms(t *testing.T) {
	t.Parallel()
	_, env := startDev(t, t.TempDir(), nil, "--stores-only")
	cmd := exec.CommandContext(t.Context(), fleettest.Binary(t, "sluice"), "migrate")
	cmd.Env = env
	out, _ := cmd.CombinedOutput()
	mentions(t, string(out), "applied: 0")

	for _, program := range []string{"ingest", "consumer", "notifier"} {
		linked, err := exec.CommandContext(t.Context(), "go", "version", "-m", fleettest.Binary(t, program)).Output()
		if err != nil || strings.Contains(string(linked), "franz-go") {
			t.Errorf("%s links the development broker, or cannot be read: %v", program, err)
		}
		process, err := local.StartProcess(t.Context(), local.Command{
			Name: program, Path: fleettest.Binary(t, program), Log: filepath.Join(t.TempDir(), "log"),
			Ready: `"ready"`, Env: append(env, "SLUICE_LISTEN=127.0.0.1:0"),
		})
		succeeds(t, err)
		equal(t, program+"'s exit", process.Stop(), nil)
	}
}
