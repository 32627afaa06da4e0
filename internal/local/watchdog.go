package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// The shell reads a pipe that only this process can write, so the input ends when this process does. It then asks
// its process group to stop, and kills what is left two seconds later. Each line that it reads lists the frozen
// processes outside the group, which could not notice anything by themselves.
const watchdogScript = `
trap '' HUP INT TERM
while read -r line; do frozen=$line; done
kill -CONT $frozen 0
kill -"$1" 0
sleep 2
kill -KILL 0
`

// watchdog ends a child whose parent died. It leads the process group that the child is born into, so the child is
// never unguarded, and never in the group that gets the terminal's Ctrl-C.
type watchdog struct {
	shell *exec.Cmd
	pipe  io.Writer
}

func startWatchdog(stopSignal syscall.Signal) (*watchdog, error) {
	signal := strconv.Itoa(int(stopSignal))
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", watchdogScript, "sluice-watchdog", signal) //nolint:gosec // A constant and a number.
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{shell: shell, pipe: pipe}, shell.Start()
}

func (w *watchdog) group() int { return w.shell.Process.Pid }

func (w *watchdog) noteFrozen(pids []int) {
	_, _ = fmt.Fprintln(w.pipe, strings.Trim(fmt.Sprint(pids), "[]")) // It fails only after dismiss.
}

// dismiss kills the watchdog, and whatever the child left behind in the group.
func (w *watchdog) dismiss() {
	_ = syscall.Kill(-w.group(), syscall.SIGKILL)
	_ = w.shell.Wait()
}
