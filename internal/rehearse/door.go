package rehearse

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// The report's codes for what is no refusal of Sluice's. After either, an order's outcome is unknown.
const (
	noAnswer  sale.Code = "no_answer"
	notSluice sale.Code = "not_from_sluice" // such as a proxy's own error
)

const maxAnswerBytes = 1 << 20

// door is the shoppers' API as a browser sees it.
type door struct {
	url    string
	client *http.Client
	slots  chan struct{}
	meter  *meter
}

func newDoor(p *Plan, m *meter) *door {
	return &door{
		url: strings.TrimSuffix(p.URL, "/"), slots: make(chan struct{}, p.Connections), meter: m,
		client: &http.Client{
			Timeout:       stalled,
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: p.Connections, DisableCompression: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// answer has the fields of every kind of reply that a shopper acts on.
type answer struct {
	http int
	body []byte

	Code       sale.Code  `json:"code"`
	Detail     string     `json:"detail"`
	State      sale.State `json:"state"`
	Token      string     `json:"token"`
	Ticket     string     `json:"ticket"`
	OrderID    uuid.UUID  `json:"order_id"`
	ETASeconds float64    `json:"eta_seconds"`
	RetryAfter float64    `json:"retry_after"`
	// Status is a word in a ticket, and a number in a refusal.
	Status any `json:"status"`
}

func (a answer) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", cmp.Or(string(a.Code), string(a.State)), a.Detail), ": ")
}

func (a answer) status() sale.Status {
	word, _ := a.Status.(string)
	return sale.Status(word)
}

// unsure reports whether an order that got this answer may have been taken.
func (a answer) unsure() bool {
	return a.Code == sale.OutcomeUnknown || a.Code == noAnswer || a.Code == notSluice
}

// passing reports whether the same request may fare better later.
func (a answer) passing() bool { return a.unsure() || a.Code != "" && a.RetryAfter > 0 }

// pollAfter is the seconds in which a look at the ticket would be wasted. The estimate is rounded up, so 1 may mean at once.
func (a answer) pollAfter() float64 { return max(a.RetryAfter, min((a.ETASeconds-1)/2, 10)) }

func (a answer) inLine() bool { return a.Status == "waiting" }

func (d *door) ask(ctx context.Context, step, method, path, jwt string, request any) answer {
	return d.count(step, func() answer { return d.send(ctx, method, path, jwt, request) })
}

// count holds a request to --connections, and counts it. Its latency includes any wait for a connection.
func (d *door) count(step string, send func() answer) answer {
	start := time.Now()
	select {
	case d.slots <- struct{}{}:
	default:
		d.meter.starve()
		d.slots <- struct{}{}
	}
	defer func() { <-d.slots }()
	a := send()
	d.meter.request(step, time.Since(start), a.Code)
	return a
}

func (d *door) send(ctx context.Context, method, path, jwt string, request any) (a answer) {
	var body []byte
	if request != nil {
		body, _ = json.Marshal(request)
	}
	req, err := http.NewRequestWithContext(ctx, method, d.url+path, bytes.NewReader(body))
	if err != nil {
		return answer{Code: noAnswer, Detail: err.Error()}
	}
	req.Header.Set("Content-Type", "application/json")
	if jwt != "" {
		req.Header.Set("Authorization", "Bearer "+jwt)
	}
	res, err := d.client.Do(req)
	if err == nil {
		defer res.Body.Close()
		a.http = res.StatusCode
		a.body, err = io.ReadAll(io.LimitReader(res.Body, maxAnswerBytes))
	}
	if err != nil {
		d.meter.fail(err)
		return answer{Code: noAnswer, Detail: err.Error()}
	}
	if json.Unmarshal(a.body, &a) != nil || a.http >= http.StatusMultipleChoices && a.Code == "" {
		return answer{Code: notSluice, Detail: res.Status}
	}
	if seconds, err := strconv.Atoi(res.Header.Get("Retry-After")); err == nil {
		a.RetryAfter = float64(seconds)
	}
	return a
}
