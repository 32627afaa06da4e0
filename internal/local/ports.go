package local

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// These ports lie below those that Linux and macOS give to outgoing connections, one of which could otherwise take
// a server's port while it restarts.
const (
	firstPort = 10000
	portCount = 22000
	portTries = 10
)

var (
	portOffset = rand.Int64N(portCount) //nolint:gosec // It only keeps processes apart.
	portsTried atomic.Int64
)

// FreePort returns a loopback port that is free now, and a different one on each call. Another process may still
// take it first: see RetryPorts.
func FreePort() int {
	var port int
	for range portCount {
		port = firstPort + int((portOffset+portsTried.Add(1))%portCount)
		if listener, err := listen(port); err == nil && listener.Close() == nil {
			break
		}
	}
	return port // If none was free, the server's own attempt says why.
}

// RetryPorts calls start again while it fails because a port was taken. Each call should pick new ports.
func RetryPorts(start func() error) error {
	var err error
	for range portTries {
		if err = start(); !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return err
}

// Loopback is the address of a port on this machine.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func listen(port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", Loopback(port))
}

// onKeptPort starts a server on the port that it last had in dir or, if that is taken, on a new one.
func onKeptPort(dir string, start func(port int) error) error {
	path := filepath.Join(dir, "port")
	kept, _ := os.ReadFile(filepath.Clean(path)) // Without a readable port, any will do.
	port, _ := strconv.Atoi(strings.TrimSpace(string(kept)))
	return RetryPorts(func() error {
		defer func() { port = 0 }()
		if port <= 0 || port > 65535 {
			port = FreePort()
		}
		if err := os.WriteFile(path, []byte(strconv.Itoa(port)+"\n"), 0o600); err != nil {
			return err
		}
		return start(port)
	})
}
