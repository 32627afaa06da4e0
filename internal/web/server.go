package web

import (
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// NewServer makes a server that slow or silent clients cannot hold. If maxConnections
// is not nil, a connection past it is closed at once.
func NewServer(handler http.Handler, maxConnections func() int, log *slog.Logger) *http.Server {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    15 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	if maxConnections != nil {
		var open atomic.Int64
		server.ConnState = func(conn net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				if open.Add(1) > int64(maxConnections()) {
					_ = conn.Close()
				}
			case http.StateClosed, http.StateHijacked:
				open.Add(-1)
			}
		}
	}
	return server
}
