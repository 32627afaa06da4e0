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
	"testing"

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

func TestTheReadmeTakesANewcomerToAConfirmedTicket(t *testing.T) {
	t.Parallel()
	clone := t.TempDir()
	succeeds(t, os.Symlink(filepath.Dir(fleettest.Binary(t, "sluice")), filepath.Join(clone, "bin")))
	dev, env := startDev(t, filepath.Join(clone, ".sluice"), nil)
	readme, err := os.ReadFile(filepath.Join(fleettest.Root(), "README.md"))
	succeeds(t, err)
	shell := func(script string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "bash", "-ec", strings.ReplaceAll(script, "http://127.0.0.1:8080", devSetting(env, "SLUICE_URL")))
		cmd.Dir = clone
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(readme), -1)
	mentions(t, blocks[0][1], "make run")
	mentions(t, shell(blocks[1][1]), `"status":"confirmed"`)
	shell(blocks[2][1])

	// A stop leaves no store behind, and a start from a shell that holds the env file finds all as it was.
	succeeds(t, dev.Stop())
	for _, store := range []string{"SLUICE_DATABASE_URL", "SLUICE_REDIS_URL"} {
		address, _ := url.Parse(devSetting(env, store))
		if conn, err := net.Dial("tcp", address.Host); err == nil {
			conn.Close()
			t.Errorf("the store of %s still answers", store)
		}
	}
	_, again := startDev(t, filepath.Join(clone, ".sluice"), env)
	equal(t, "the secret", devSetting(again, "SLUICE_SECRET"), devSetting(env, "SLUICE_SECRET"))
	mentions(t, shell("set -a; . .sluice/env; bin/sluice sale show demo --json"), `"remaining": 999`)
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
