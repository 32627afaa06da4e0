package admin

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/sluice/sluice/internal/sale"
)

// getOutcomes sends every outcome of a sale as JSON Lines, in no set order.
func (s *server) getOutcomes(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.pathSale(r)
	if err != nil {
		return err
	}
	return s.sendLong(w, r, "application/jsonl", func(ctx context.Context, out io.Writer) error {
		encoder := json.NewEncoder(out)
		return s.Ledger.ScanStored(ctx, stored.Ref(), func(page []sale.StoredOutcome) error {
			for i := range page {
				if err := encoder.Encode(&page[i]); err != nil {
					return err
				}
			}
			return nil
		})
	})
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
