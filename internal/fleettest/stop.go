package fleettest

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Stops runs the command with further settings. It must fail by itself, name the cause and keep its secrets.
// It returns what the command wrote to standard error.
func Stops(t testing.TB, cmd *exec.Cmd, cause string, env ...string) string {
	t.Helper()
	var out strings.Builder
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(out.String(), cause) || leak.MatchString(out.String()) {
		t.Errorf("%s: want exit status 1 with %q and no secret, got %v:\n%s", cmd, cause, err, &out)
	}
	return out.String()
}
