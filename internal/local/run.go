package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// run is one life of a Process.
type run struct {
	Command
	child    *exec.Cmd
	watchdog *watchdog
	logStart int64

	endWanted atomic.Bool
	killed    atomic.Bool
	done      chan struct{}
	exit      error // set before done is closed
}

func launch(ctx context.Context, command Command) (*run, error) {
	r := &run{Command: command, done: make(chan struct{})}
	r.stopSignal = cmp.Or(r.stopSignal, syscall.SIGTERM)
	if err := r.launch(ctx); err != nil {
		return nil, fmt.Errorf("start %s: %w", r.Name, err)
	}
	go func() {
		r.exit = r.child.Wait()
		r.watchdog.dismiss()
		close(r.done)
	}()
	return r, nil
}

func (r *run) launch(ctx context.Context) error {
	log, err := claimLog(ctx, r.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	if r.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	if r.prepare != nil {
		if err := r.prepare(); err != nil {
			return err
		}
	}
	var inherited []*os.File
	if r.inherit != "" {
		file, err := os.Open(r.inherit)
		if err != nil {
			return err
		}
		defer file.Close()
		inherited = append(inherited, file)
	}
	if r.watchdog, err = startWatchdog(r.stopSignal); err != nil {
		return err
	}
	r.child = exec.CommandContext(context.WithoutCancel(ctx), r.Path, r.Args...) //nolint:gosec // Running a given program is the job.
	r.child.Dir = r.dir
	r.child.Env = append(os.Environ(), r.Env...)
	r.child.Stdin, r.child.Stdout, r.child.Stderr = strings.NewReader(r.stdin), log, log
	r.child.ExtraFiles = inherited
	r.child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: r.watchdog.group(), Credential: r.user}
	if err := r.child.Start(); err != nil {
		r.watchdog.dismiss()
		return err
	}
	return nil
}

// awaitReady trusts the child's own log rather than its port, where a stranger might answer.
func (r *run) awaitReady(ctx context.Context) error {
	return r.explain(poll(ctx, func() (bool, error) {
		ended := r.ended()
		output := readLog(r.Log, r.logStart)
		switch {
		case strings.Contains(output, r.Ready):
			return true, nil
		case !ended:
			return false, nil
		case strings.Contains(strings.ToLower(output), "address already in use"):
			return false, syscall.EADDRINUSE
		default:
			return false, fmt.Errorf("ended before it was ready (%s)", r.child.ProcessState)
		}
	}))
}

// explain adds the child's name and last words to an error.
func (r *run) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w\n%s ends with:\n%s", r.Name, err, r.Log, lastLines(readLog(r.Log, r.logStart)))
}

func (r *run) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *run) stop() error {
	r.endWanted.Store(true)
	if err := r.signalAll(syscall.SIGCONT); err != nil {
		return err
	}
	_ = r.child.Process.Signal(r.stopSignal) // It fails only if the child has ended.
	select {
	case <-r.done:
	case <-time.After(stopLimit):
		return errors.Join(r.explain(fmt.Errorf("killed, as it did not stop within %s", stopLimit)), r.kill())
	}
	if r.killed.Load() {
		return nil
	}
	return r.explain(r.exit)
}

func (r *run) kill() error {
	r.endWanted.Store(true)
	r.killed.Store(true)
	if err := r.signalAll(syscall.SIGKILL); err != nil {
		return err
	}
	<-r.done
	log, err := claimLog(context.Background(), r.Log)
	if err != nil {
		return err
	}
	return log.Close()
}

func (r *run) freeze() error {
	if r.ended() {
		return fmt.Errorf("freeze %s: %w", r.Name, os.ErrProcessDone)
	}
	return r.signalAll(syscall.SIGSTOP)
}

// signalAll signals the child's children one by one, since each Postgres backend leaves the process group, and
// then the child. Meanwhile the child is suspended, so that it neither forks nor reaps and the ids stay true.
func (r *run) signalAll(signal syscall.Signal) error {
	if err := r.child.Process.Signal(syscall.SIGSTOP); errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	children, err := childrenOf(r.child.Process.Pid)
	if signal == syscall.SIGSTOP {
		r.watchdog.noteFrozen(children)
	}
	for _, pid := range children {
		_ = syscall.Kill(pid, signal) // It fails only if that one has ended.
	}
	if signal != syscall.SIGSTOP {
		r.watchdog.noteFrozen(nil)
	}
	_ = r.child.Process.Signal(signal)
	return err
}
