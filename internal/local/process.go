package local

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"
)

const (
	startLimit = 3 * time.Minute
	stopLimit  = time.Minute
	pollEvery  = 10 * time.Millisecond
)

// Command describes a child to supervise.
type Command struct {
	Name  string // what errors call it
	Path  string
	Args  []string
	Env   []string // added to this process's environment
	Log   string   // a file of this child's own, which its output is appended to
	Ready string   // text that it logs once it serves; if empty, starting does not wait

	stopSignal syscall.Signal // SIGTERM if zero
	stdin      string
	dir        string
	user       *syscall.Credential
	inherit    string       // a path that the child finds open as descriptor 3
	prepare    func() error // called before each run, when nothing is left of the one before
}

// Process is a supervised child. It gets no signals from the terminal, and ends when this process does, however
// that happens. Its methods are safe for concurrent use.
type Process struct {
	command Command
	failed  chan error

	mu  sync.Mutex
	run *run
}

// StartProcess starts the command and waits until it is ready. The context bounds only that wait.
func StartProcess(ctx context.Context, command Command) (*Process, error) {
	p := &Process{command: command, failed: make(chan error, 1)}
	if err := p.start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	r, err := launch(ctx, p.command)
	if err != nil {
		return err
	}
	if err := r.awaitReady(ctx); err != nil {
		return errors.Join(err, r.kill())
	}
	p.run = r
	go func() {
		<-r.done
		if r.endWanted.Load() {
			return
		}
		select {
		case p.failed <- r.explain(fmt.Errorf("ended by itself (%s)", r.child.ProcessState)):
		default:
		}
	}()
	return nil
}

func (p *Process) current() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.run
}

// Pid is the id of the latest run.
func (p *Process) Pid() int { return p.current().child.Process.Pid }

// Log is the path of the file that holds the child's output.
func (p *Process) Log() string { return p.command.Log }

// Failed delivers an error when the child ends without Stop, Kill or Restart.
func (p *Process) Failed() <-chan error { return p.failed }

// Stop asks the child to end, thawing it if need be, and returns its exit error. One that takes more than a
// minute is killed. After Kill there is nothing to stop, and no error.
func (p *Process) Stop() error { return p.current().stop() }

// Kill is kill -9 for the child and its own children. It returns when all are gone.
func (p *Process) Kill() error { return p.current().kill() }

// Freeze suspends the child and its own children. Their sockets stay open and answer nothing.
func (p *Process) Freeze() error { return p.current().freeze() }

// Thaw undoes Freeze.
func (p *Process) Thaw() error { return p.current().signalAll(syscall.SIGCONT) }

// Restart stops the child if it still runs, and starts the same command again: same port, same data.
func (p *Process) Restart(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.run.ended() {
		if err := p.run.stop(); err != nil {
			return err
		}
	}
	return p.start(ctx)
}

// runToEnd runs a command that ends by itself, under the same supervision as a server.
func runToEnd(ctx context.Context, command Command) error {
	r, err := launch(ctx, command)
	if err != nil {
		return err
	}
	select {
	case <-r.done:
		return r.explain(r.exit)
	case <-ctx.Done():
		return errors.Join(ctx.Err(), r.kill())
	}
}

// poll calls try until it reports that it is done, fails, or the context ends.
func poll(ctx context.Context, try func() (bool, error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}
