// Package service is the frame that ingest, consumer, notifier and admin run in:
// settings, stores, the catalog, health and metrics, and a stop that loses nothing.
package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/outbox"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/tracing"
	"github.com/sluice/sluice/internal/web"
)

// Requests, and then background work, each get this long to finish.
const stopTimeout = 10 * time.Second

// Process is what a service works with.
type Process struct {
	// Name is unique in the fleet.
	Name    string
	Log     *slog.Logger
	Metrics *prometheus.Registry
	Meter   *web.Meter
	Tracer  *tracing.Tracer

	Ledger  *ledger.Ledger
	Gate    *gate.Gate
	Queue   *queue.Queue
	Outbox  outbox.Outbox
	Catalog *catalog.Catalog

	// Stopping is closed when the process starts to stop. A reply without an end must end then.
	Stopping <-chan struct{}

	service    string
	alarms     prometheus.Counter
	ready      atomic.Bool
	background context.Context
	loops      sync.WaitGroup
	servers    []*http.Server
	stop       context.CancelCauseFunc
}

// Run connects to the stores, waiting for them if need be, and calls start. When ctx ends, it lets
// the requests finish, and only then ends the background work that they rest on.
func Run(ctx context.Context, service string, cfg *Config, start func(context.Context, *Process) error) error {
	// A service's live heap is a few megabytes, so under load the collector would run a hundred times a second.
	// This block is never touched and takes no memory, but lets that much more garbage gather between runs.
	defer runtime.KeepAlive(make([]byte, 20<<20))
	host, _ := os.Hostname()
	name := fmt.Sprintf("%s-%s-%s", service, host, strings.ToLower(rand.Text()[:5]))
	p := &Process{Name: name, service: service, Log: cfg.Logger().With("service", service), Metrics: prometheus.NewRegistry()}
	p.Meter = web.NewMeter(p.Metrics, p.Log)
	var err error
	if p.Tracer, err = tracing.Start(ctx, service, name, Version(), p.Log); err != nil {
		return err
	}
	defer p.Tracer.Close()
	if err := p.open(&cfg.Stores); err != nil {
		return err
	}
	defer p.close()

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	background, endBackground := context.WithCancel(context.WithoutCancel(ctx))
	defer endBackground()
	p.Stopping, p.stop, p.background = running.Done(), stop, background

	ops, address, err := p.listen("SLUICE_OPS_LISTEN", cfg.OpsListen, p.opsHandler(), nil)
	if err != nil {
		return err
	}
	defer ops.Close()
	p.Log.Info("starting", "name", name, "version", Version(), "ops", address)
	if err = p.connect(running); err == nil {
		err = start(background, p)
	}
	if err != nil {
		stop(err)
	} else {
		p.ready.Store(true)
		p.Log.Info("ready")
	}

	<-running.Done()
	p.ready.Store(false)
	p.shutDown()
	endBackground()
	p.awaitLoops()
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	p.Log.Info("stopped")
	return nil
}

// Go runs background work until the process stops. An error stops the process.
func (p *Process) Go(work func(context.Context) error) {
	p.loops.Go(func() {
		if err := work(p.background); err != nil && p.background.Err() == nil {
			p.stop(err)
		}
	})
}

// Every runs step each interval until the process stops. Errors are logged.
func (p *Process) Every(what string, interval time.Duration, step func(context.Context) error) {
	p.loops.Go(func() { retry.Every(p.background, p.Log, what, interval, step) })
}

// ServeShoppers answers on address, within the rule max_connections, and returns the address that it got.
func (p *Process) ServeShoppers(address string, handler http.Handler) (string, error) {
	refused := promauto.With(p.Metrics).NewCounter(prometheus.CounterOpts{
		Name: "sluice_connections_refused_total", Help: "Connections that were closed at once, at the rule max_connections.",
	})
	return p.serve(address, handler, func(l net.Listener) net.Listener {
		return web.Cap(l, func() int { return p.Catalog.Rules().MaxConnections }, refused.Inc)
	})
}

// ServeOperators is ServeShoppers without the cap, which must never lock out whoever could raise it.
func (p *Process) ServeOperators(address string, handler http.Handler) (string, error) {
	return p.serve(address, handler, nil)
}

func (p *Process) serve(address string, handler http.Handler, wrap func(net.Listener) net.Listener) (string, error) {
	server, address, err := p.listen("SLUICE_LISTEN", address, handler, wrap)
	if err == nil {
		p.servers = append(p.servers, server)
		p.Log.Info("listening", "address", address)
	}
	return address, err
}

func (p *Process) listen(setting, address string, handler http.Handler, wrap func(net.Listener) net.Listener) (*http.Server, string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%s must be a free host:port: %w", setting, err)
	}
	if wrap != nil {
		listener = wrap(listener)
	}
	server := web.NewServer(handler, p.Log)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			p.stop(err)
		}
	}()
	return server, listener.Addr().String(), nil
}

func (p *Process) shutDown() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	var servers sync.WaitGroup
	for _, server := range p.servers {
		servers.Go(func() {
			if server.Shutdown(ctx) != nil {
				_ = server.Close()
			}
		})
	}
	servers.Wait()
}

func (p *Process) awaitLoops() {
	done := make(chan struct{})
	go func() {
		p.loops.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(stopTimeout):
		p.Log.Warn("a store does not answer; another process will finish what is left")
	}
}
