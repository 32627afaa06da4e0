//go:build chaos

package chaos

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// A request is given up after this long, as by a load balancer.
const requestTimeout = 4 * time.Second

// door is the way to one process. It does without net/http's client, which would take as much CPU as Sluice itself.
type door struct {
	addr string
	idle chan *conn
	// While cut, no request gets through. While deaf, requests do and their replies are lost.
	cut, deaf atomic.Bool
}

type conn struct {
	net.Conn
	reader *bufio.Reader
}

// reply has the fields of every answer. Its HTTP is 0 if none came.
type reply struct {
	HTTP     int  `json:"-"`
	TimedOut bool `json:"-"`

	Code       string    `json:"code"`
	Token      string    `json:"token"`
	OrderID    string    `json:"order_id"`
	Status     any       `json:"status"` // a word in a ticket, and a number in a refusal
	PayBy      time.Time `json:"pay_by"`
	RetryAfter float64   `json:"retry_after"`
	State      string    `json:"state"`
	Remaining  int       `json:"remaining"`
	OK         bool      `json:"ok"`
	Problems   []string  `json:"problems"`
}

// transient reports whether a browser would send the same request again.
func (r reply) transient() bool {
	return r.HTTP == 0 || r.HTTP >= http.StatusInternalServerError || r.Code == "rate_limited"
}

func newDoor(addr string) *door { return &door{addr: addr, idle: make(chan *conn, 1024)} }

func (d *door) send(method, path, bearer, body string) reply {
	if d.cut.Load() {
		return reply{}
	}
	var c *conn
	select {
	case c = <-d.idle:
	default:
		socket, err := net.DialTimeout("tcp", d.addr, requestTimeout)
		if err != nil {
			return reply{}
		}
		c = &conn{socket, bufio.NewReader(socket)}
	}
	r, err := c.exchange(method, path, bearer, body)
	if err != nil || d.deaf.Load() {
		c.Close()
		return reply{TimedOut: errors.Is(err, os.ErrDeadlineExceeded)}
	}
	select {
	case d.idle <- c:
	default:
		c.Close()
	}
	return r
}

func (c *conn) exchange(method, path, bearer, body string) (r reply, err error) {
	_ = c.SetDeadline(time.Now().Add(requestTimeout))
	const request = "%s %s HTTP/1.1\r\nHost: sluice\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
	if _, err := fmt.Fprintf(c, request, method, path, bearer, len(body), body); err != nil {
		return r, err
	}
	res, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return r, err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		return r, err
	}
	r.HTTP = res.StatusCode
	return r, json.Unmarshal(text, &r)
}
