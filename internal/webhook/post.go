package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"syscall"
	"time"

	"github.com/goccy/go-json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice/sluice/internal/sale"
)

const (
	postTimeout   = 10 * time.Second
	maxReplyBytes = 64 << 10
	maxRetryAfter = time.Hour
)

// Body is what an endpoint receives.
type Body struct {
	Type      string     `json:"type"`
	Timestamp time.Time  `json:"timestamp"`
	Data      sale.Order `json:"data"`
}

// answer is how one request went.
type answer struct {
	// problem is empty if the endpoint took the event. It holds nothing of the reply's body, or of the URL but its host.
	problem string
	// down blames the endpoint, and not the event.
	down       bool
	retryAfter time.Duration
}

// poster signs and sends to one endpoint. It uses a bare transport, which follows no
// redirect, takes no proxy that would hide the address, and quotes no URL in its errors.
type poster struct {
	address, secret string
	timeout         time.Duration
	transport       *http.Transport
}

func newPoster(address, secret string) *poster {
	return &poster{address: address, secret: secret, timeout: postTimeout, transport: &http.Transport{
		DialContext:            (&net.Dialer{Timeout: postTimeout, Control: refuseLinkLocal}).DialContext,
		TLSHandshakeTimeout:    postTimeout,
		MaxIdleConnsPerHost:    maxInFlight,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxReplyBytes,
		DisableCompression:     true,
	}}
}

func (p *poster) close() { p.transport.CloseIdleConnections() }

// refuseLinkLocal keeps requests from a cloud's metadata service. It sees the address after DNS, so no name gets past it.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if ip := target.Addr().Unmap(); ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return errors.New("link-local addresses are refused")
	}
	return err
}

func (p *poster) post(ctx context.Context, order *sale.Order) answer {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	req, err := p.request(ctx, order)
	if err != nil {
		return answer{problem: "the stored URL or secret is damaged", down: true}
	}
	res, err := p.transport.RoundTrip(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return answer{problem: fmt.Sprintf("no answer within %s", p.timeout), down: true}
	} else if err != nil {
		return answer{problem: fmt.Sprintf("%.200s", err), down: true}
	}
	defer res.Body.Close()
	_, _ = io.CopyN(io.Discard, res.Body, maxReplyBytes) // so that the connection can be used again
	return judge(res)
}

func (p *poster) request(ctx context.Context, order *sale.Order) (*http.Request, error) {
	event := Body{Type: order.EventType(), Timestamp: order.ChangedAt.UTC(), Data: *order}
	event.Data.Buyer = sale.Buyer{Shopper: order.Shopper}
	body, err := json.Marshal(&event)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(p.secret)
	if err != nil {
		return nil, err
	}
	id, now := order.EventID(), time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Sluice"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req, nil
}

func judge(res *http.Response) answer {
	if res.StatusCode/100 == 2 {
		return answer{}
	}
	a := answer{problem: fmt.Sprintf("answered %d", res.StatusCode), down: true, retryAfter: retryAfter(res.Header.Get("Retry-After"))}
	switch res.StatusCode {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		a.down = false
	case http.StatusTooManyRequests:
		a.retryAfter = max(a.retryAfter, time.Second)
	}
	return a
}

// retryAfter reads seconds or a date, and gives 0 for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	at, _ := http.ParseTime(header)
	return min(max(0, time.Until(at)), maxRetryAfter)
}
