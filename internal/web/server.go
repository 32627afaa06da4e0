package web

import (
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// NewServer makes a server that slow or silent clients cannot hold.
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    15 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// Cap closes at once each connection past the most, and tells refused. One counts until it is closed, also after Detach.
func Cap(l net.Listener, most func() int, refused func()) net.Listener {
	return &capped{Listener: l, most: most, refused: refused}
}

type capped struct {
	net.Listener
	most    func() int
	refused func()
	open    atomic.Int64
}

func (l *capped) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.open.Load() < int64(l.most()) {
			l.open.Add(1)
			return &counted{TCPConn: conn.(*net.TCPConn), by: l}, nil //nolint:errcheck // services listen on TCP
		}
		l.refused()
		_ = conn.Close()
	}
}

type counted struct {
	*net.TCPConn
	by     *capped
	closed sync.Once
}

func (c *counted) Close() error {
	c.closed.Do(func() { c.by.open.Add(-1) })
	return c.TCPConn.Close()
}
