// Package web is what Sluice's HTTP APIs share: replies, refusals, request bodies and the server's limits.
package web

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/sale"
)

// Header values are shared between replies, which saves an allocation each.
var (
	jsonType    = []string{"application/json"}
	problemType = []string{"application/problem+json"}
	noStore     = []string{"no-store"}
)

// JSON sends v. Unless the caller set Cache-Control, nobody may store the reply.
func JSON(w http.ResponseWriter, status int, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return Encoded(w, status, body)
}

// Encoded is JSON for a body that is encoded already.
func Encoded(w http.ResponseWriter, status int, body []byte) error {
	header := w.Header()
	header["Content-Type"] = jsonType
	if header["Cache-Control"] == nil {
		header["Cache-Control"] = noStore
	}
	w.WriteHeader(status)
	// Writing only fails if the client has gone.
	_, _ = w.Write(body)
	_, _ = io.WriteString(w, "\n")
	return nil
}

// NewRouter makes a router whose own refusals look like all others.
func NewRouter() *chi.Mux {
	router := chi.NewRouter()
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) { Refuse(w, sale.Refuse(sale.NotFound)) })
	router.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) { Refuse(w, sale.Refuse(sale.WrongMethod)) })
	return router
}

// Allow gives a long reply d from now for its next writes, in place of the server's timeout.
func Allow(w http.ResponseWriter, d time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(d))
}

// Detach sends the head of a reply that ends when its connection does, and hands that connection over.
// The server then drops its goroutines and buffers, which are most of what a long reply costs.
func Detach(w http.ResponseWriter) (net.Conn, error) {
	w.Header().Set("Transfer-Encoding", "identity") // net/http's way to ask for no chunks
	w.Header().Set("Connection", "close")
	reply := http.NewResponseController(w)
	if err := reply.Flush(); err != nil {
		return nil, err
	}
	conn, _, err := reply.Hijack()
	return conn, err
}
