package admin

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// An audit or a repair reads every order of its sale.
const longTimeout = 10 * time.Minute

// takeTime lifts the server's timeout for a long job.
func takeTime(w http.ResponseWriter, r *http.Request) (context.Context, context.CancelFunc) {
	web.Allow(w, longTimeout+time.Minute)
	return context.WithTimeout(r.Context(), longTimeout)
}

// sendLong sends a reply of any length. An error on the way breaks the connection, so a part never passes for the whole.
func (s *server) sendLong(w http.ResponseWriter, r *http.Request, contentType string, write func(context.Context, io.Writer) error) error {
	if !r.ProtoAtLeast(1, 1) {
		return sale.Refusef(sale.InvalidRequest, "In HTTP/1.0 an answer that was cut off looks whole. Have the client or its proxy use HTTP/1.1.")
	}
	ctx, cancel := takeTime(w, r)
	defer cancel()
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	reply := &begunReply{Writer: w}
	buffer := bufio.NewWriterSize(reply, 64<<10)
	err := write(ctx, buffer)
	if err == nil {
		_ = buffer.Flush() // only fails if the client has gone
	} else if reply.begun {
		s.Log.Warn("cannot finish an answer", "path", r.URL.Path, "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

type begunReply struct {
	io.Writer
	begun bool
}

func (b *begunReply) Write(p []byte) (int, error) {
	b.begun = true
	return b.Writer.Write(p)
}
