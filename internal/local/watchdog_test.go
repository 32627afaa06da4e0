package local

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const parentDirSetting = "SLUICE_TEST_PARENT_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentDirSetting); dir != "" {
		if err := playParent(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// playParent starts the stores and prints their addresses. Then it freezes them for each line of input.
func playParent(dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	stores, err := Start(context.Background(), dir, Addresses{})
	if err != nil {
		return err
	}
	output, input := json.NewEncoder(os.Stdout), bufio.NewScanner(os.Stdin)
	err = output.Encode(stores.Addresses)
	for err == nil && input.Scan() {
		err = errors.Join(stores.Postgres.Freeze(), stores.Redis.Freeze(), output.Encode("frozen"))
	}
	return errors.Join(err, stores.Close())
}

type parent struct {
	*exec.Cmd
	Addresses
	input  io.Writer
	output *json.Decoder
}

func startParent(t *testing.T, dir string) *parent {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &parent{Cmd: exec.CommandContext(t.Context(), self)}
	p.Env, p.Stderr = append(os.Environ(), parentDirSetting+"="+dir), os.Stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.input, err = p.StdinPipe()
	must(t, err)
	output, err := p.StdoutPipe()
	must(t, err)
	must(t, p.Start())
	p.output = json.NewDecoder(output)
	must(t, p.output.Decode(&p.Addresses))
	return p
}

func descendants(t *testing.T, pid int) []int {
	t.Helper()
	children, err := childrenOf(pid)
	must(t, err)
	all := children
	for _, child := range children {
		all = append(all, descendants(t, child)...)
	}
	return all
}

// alive does not count the dead that wait to be reaped, which in a container may be for ever.
func alive(pid int) bool {
	status, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "status"))
	if err != nil {
		return syscall.Kill(pid, 0) == nil
	}
	return !strings.Contains(string(status), "State:\tZ")
}

func TestKilledParentLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for _, frozen := range []bool{false, true} {
		t.Run(fmt.Sprint("frozen=", frozen), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			p := startParent(t, dir)
			// A terminal sends Ctrl-C to the whole foreground group. The stores must go on serving.
			must(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
			writeData(t, p.Addresses)
			must(t, pingRedis(t, p.RedisURL))
			if frozen {
				_, err := fmt.Fprintln(p.input)
				must(t, err)
				must(t, p.output.Decode(new(string)))
			}
			family := descendants(t, p.Process.Pid)
			if len(family) < 5 {
				t.Fatalf("found %d processes, want two servers, their watchdogs and Postgres's children", len(family))
			}
			must(t, p.Process.Kill())
			wantError(t, p.Wait(), "killed")

			wantData(t, start(t, dir, Addresses{}).Addresses)
			eventually(t, "the first parent's processes end", func() bool { return !slices.ContainsFunc(family, alive) })
		})
	}
}

// Root takes its own way to Postgres, so a run as root tries the other way too.
func TestOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	t.Parallel()
	home, err := os.MkdirTemp("", "sluice-user-") //nolint:usetesting // Only root may enter the parent of t.TempDir.
	must(t, err)
	defer os.RemoveAll(home)
	user, err := handOver(home)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	program := filepath.Join(home, "local.test")
	must(t, exec.CommandContext(t.Context(), "install", "-m", "755", self, program).Run())

	tests := exec.CommandContext(t.Context(), program, "-test.v", "-test.run=TestRestartKeeps|TestKilledParent")
	tests.Dir, tests.Env = home, append(os.Environ(), "TMPDIR="+home)
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	if output, err := tests.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
}
