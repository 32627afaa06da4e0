package storetest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

const chunkBytes = 32 << 10

// linkConn is one connection through a Link. The link's mutex guards the fields after the first three.
type linkConn struct {
	client, server net.Conn
	closed         context.Context

	cancel    context.CancelFunc
	lostReply bool
	tail      []byte // the end of the request so far, since a trap's bytes may span two reads
	caught    *trap
}

func (c *linkConn) close() {
	c.cancel()
	_, _ = c.client.Close(), c.server.Close() // either may be closed already
}

func (l *Link) serve(upstream string) {
	l.workers.Go(func() {
		for {
			client, err := l.listener.Accept()
			if err != nil {
				return
			}
			l.workers.Go(func() { l.relay(client, upstream) })
		}
	})
}

func (l *Link) relay(client net.Conn, upstream string) {
	defer client.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return
	}
	c := &linkConn{client: client, server: server, closed: ctx, cancel: cancel}
	l.change(func() {
		l.conns[c] = struct{}{}
		if l.faults.cut {
			c.close()
		}
	})
	defer l.change(func() { delete(l.conns, c) })

	var directions sync.WaitGroup
	directions.Go(func() { pump(server, client, func(chunk []byte) []byte { return l.onRequest(c, chunk) }) })
	directions.Go(func() { pump(client, server, func(chunk []byte) []byte { return l.onReply(c, chunk) }) })
	directions.Wait()
}

// pump copies what filter lets through. Closing the destination ends the pump that runs the other way.
func pump(to, from net.Conn, filter func([]byte) []byte) {
	defer to.Close()
	buffer := make([]byte, chunkBytes)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if _, err := to.Write(filter(buffer[:n])); err != nil {
			return
		}
	}
}

func (l *Link) onRequest(c *linkConn, chunk []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.awaitThaw(c)
	if trap := l.faults.trap; trap != nil {
		c.tail = append(c.tail, chunk...)
		if bytes.Contains(c.tail, trap.request) {
			c.caught, c.tail, l.faults.trap = trap, nil, nil
		}
		c.tail = c.tail[max(0, len(c.tail)-len(trap.request)):]
	}
	return chunk
}

func (l *Link) onReply(c *linkConn, chunk []byte) []byte {
	l.mu.Lock()
	l.awaitThaw(c)
	if c.caught != nil {
		close(c.caught.sprung)
		c.caught = nil
		_ = c.client.Close() // the server's side stays open until the whole request is through
	}
	c.lostReply = c.lostReply || l.faults.dropReplies
	lost, delay := c.lostReply, l.faults.delay
	l.mu.Unlock()

	if lost {
		return nil
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-c.closed.Done():
		}
	}
	return chunk
}

func (l *Link) awaitThaw(c *linkConn) {
	for l.faults.frozen && c.closed.Err() == nil {
		l.changed.Wait()
	}
}
