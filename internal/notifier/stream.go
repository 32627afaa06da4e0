package notifier

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

const (
	// Proxies close a stream that is silent for long.
	keepAlive    = 10 * time.Second
	writeTimeout = 10 * time.Second
)

// stream is one client's server-sent events.
type stream struct {
	ticket string
	last   []byte
	sentAt time.Time

	mu   sync.Mutex
	conn net.Conn // nil until the reply has begun
	news bool
}

func (s *stream) attach(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn = conn
}

// send writes the ticket if it changed, and reports whether the client is still there.
func (s *stream) send(ticket *sale.Ticket) bool {
	event := fmt.Appendf(nil, "data: %s\n\n", ticket.JSON())
	if !bytes.Equal(event, s.last) {
		s.last = event
	} else if event = []byte(":\n\n"); time.Since(s.sentAt) < keepAlive {
		return true
	}
	s.sentAt = time.Now()
	_ = s.conn.SetWriteDeadline(s.sentAt.Add(writeTimeout))
	_, err := s.conn.Write(event)
	return err == nil
}

// wait returns after a wake or after d, and reports whether the client is still there.
// It waits in a read, so that one goroutine also sees the client leave.
func (s *stream) wait(d time.Duration) bool {
	_ = s.conn.SetReadDeadline(time.Now().Add(d))
	if s.takeNews() {
		return true
	}
	_, err := s.conn.Read(make([]byte, 1))
	s.takeNews()
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func (s *stream) takeNews() (news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news, s.news = s.news, false
	return news
}

// wake ends the wait that is under way, or else the next.
func (s *stream) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.news = true; s.conn != nil {
		_ = s.conn.SetReadDeadline(time.Now())
	}
}
