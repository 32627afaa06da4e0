package fleettest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

var client = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 512}}

// Reply is an answer of the shoppers' API, with the fields of all its kinds.
type Reply struct {
	// HTTP is the status code, or 0 if no answer came.
	HTTP   int         `json:"-"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`

	sale.Ticket `json:"-"`
	Code        sale.Code  `json:"code"`
	Detail      string     `json:"detail"`
	Token       string     `json:"token"`
	State       sale.State `json:"state"`
	Remaining   int        `json:"remaining"`
}

func (r Reply) String() string { return fmt.Sprintf("%d %.300s", r.HTTP, r.Body) }

// Transient reports whether a browser would send the same request again.
func (r Reply) Transient() bool {
	return r.HTTP == 0 || r.Code == sale.OutcomeUnknown || r.Code == sale.Unavailable || r.Code == sale.Busy || r.Code == sale.RateLimited
}

func send(method, url string, header http.Header, body string) (r Reply) {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return Reply{Body: []byte(err.Error())}
	}
	if header != nil {
		req.Header = header
	}
	res, err := client.Do(req)
	if err != nil {
		return Reply{Body: []byte(err.Error())}
	}
	defer res.Body.Close()
	if r.Body, err = io.ReadAll(res.Body); err == nil {
		r.HTTP, r.Header = res.StatusCode, res.Header
		// A refusal's status is a number and a ticket's is a word, so one of these may only partly fit.
		_, _ = json.Unmarshal(r.Body, &r), json.Unmarshal(r.Body, &r.Ticket)
	}
	return r
}

// Login signs a login as the shop would. claims are pairs of a name and a value, and may replace sub and exp.
func Login(shopper string, claims ...any) string {
	all := jwt.MapClaims{"sub": shopper, "exp": time.Now().Add(2 * time.Hour).Unix()}
	for i := 0; i < len(claims); i += 2 {
		all[fmt.Sprint(claims[i])] = claims[i+1]
	}
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, all).SignedString([]byte(JWTSecret))
	return signed
}

// Shopper is one person at one sale.
type Shopper struct {
	Name, Sale string
	// URL is the ingest that they talk to, and Header what they send with each request.
	URL    string
	Header http.Header

	f *Fleet
}

// Shopper logs someone in at the first ingest. claims are as for Login.
func (f *Fleet) Shopper(saleID, name string, claims ...any) *Shopper {
	return &Shopper{f: f, Name: name, Sale: saleID, URL: f.Ingest.URL, Header: http.Header{"Authorization": {"Bearer " + Login(name, claims...)}}}
}

// At is the same shopper at another ingest.
func (s *Shopper) At(ingest *Service) *Shopper {
	moved := *s
	moved.URL = ingest.URL
	return &moved
}

// Do sends one request. A path that does not start with /v1 is under the shopper's sale.
func (s *Shopper) Do(method, path, body string) Reply {
	if !strings.HasPrefix(path, "/v1") {
		path = "/v1/sales/" + s.Sale + path
	}
	return send(method, s.URL+path, s.Header, body)
}

// Insist repeats a request for up to a minute, as long as the answer is transient.
func Insist(try func() Reply) (r Reply) {
	for end := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if r = try(); !r.Transient() || time.Now().After(end) {
			return r
		}
	}
}

// AskToken asks once for a token, in a sale without a captcha.
func (s *Shopper) AskToken() Reply { return s.Do(http.MethodPost, "/tokens", "{}") }

// Token gets a token, or fails the test.
func (s *Shopper) Token() string {
	s.f.T.Helper()
	r := Insist(s.AskToken)
	if r.HTTP != http.StatusCreated {
		s.f.T.Fatalf("%s got no token: %s", s.Name, r)
	}
	return r.Token
}

// Order sends an order once.
func (s *Shopper) Order(token string, quantity int, variant string) Reply {
	return s.Do(http.MethodPost, "/orders", fmt.Sprintf(`{"token": %q, "quantity": %d, "variant": %q}`, token, quantity, variant))
}

// Buy gets a token and orders, insisting on each. It returns the 202 or the refusal that ended it.
func (s *Shopper) Buy(quantity int, variant string) Reply {
	r := Insist(s.AskToken)
	if r.HTTP != http.StatusCreated {
		return r
	}
	return Insist(func() Reply { return s.Order(r.Token, quantity, variant) })
}

// MustBuy orders one unit of a sale without variants, or fails the test.
func (s *Shopper) MustBuy() sale.Ticket {
	s.f.T.Helper()
	r := s.Buy(1, "")
	if r.HTTP != http.StatusAccepted {
		s.f.T.Fatalf("%s could not order: %s", s.Name, r)
	}
	return r.Ticket
}

// Poll reads a ticket once.
func (f *Fleet) Poll(ticket string) Reply {
	return send(http.MethodGet, f.Ingest.URL+"/v1/tickets/"+ticket, nil, "")
}

// Await polls a ticket until it has the status.
func (f *Fleet) Await(ticket string, status sale.Status) (last sale.Ticket) {
	f.T.Helper()
	storetest.Eventually(f.T, "the ticket is "+string(status), func() bool {
		last = f.Poll(ticket).Ticket
		return last.Status == status
	})
	return last
}

// Stream opens a ticket's event stream at a notifier, or at the first if that is nil. The channel closes when it ends.
func (f *Fleet) Stream(at *Service, ticket string) <-chan sale.Ticket {
	f.T.Helper()
	req, _ := http.NewRequestWithContext(f.T.Context(), http.MethodGet, cmp.Or(at, f.Notifier).URL+"/v1/tickets/"+ticket+"/events", nil)
	res, err := client.Transport.RoundTrip(req) //nolint:bodyclose // the reader below closes it
	if err != nil || res.StatusCode != http.StatusOK {
		f.T.Fatalf("cannot open the stream: %v, %v", res, err)
	}
	tickets := make(chan sale.Ticket, 1000)
	go func() {
		defer close(tickets)
		defer res.Body.Close()
		for lines := bufio.NewScanner(res.Body); lines.Scan(); {
			var t sale.Ticket
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &t) == nil {
				tickets <- t
			}
		}
	}()
	return tickets
}

// Crowd calls act with 0 to n-1, on this many goroutines, and returns the replies in that order.
func Crowd(n, atOnce int, act func(i int) Reply) []Reply {
	replies := make([]Reply, n)
	var next atomic.Int64
	var crowd sync.WaitGroup
	for range atOnce {
		crowd.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				replies[i] = act(i)
			}
		})
	}
	crowd.Wait()
	return replies
}

// Fill has n new shoppers order one unit each, or fails the test. It returns their tickets.
func (f *Fleet) Fill(saleID string, n int) []sale.Ticket {
	f.T.Helper()
	crowd, tickets := f.started.Add(1), make([]sale.Ticket, n)
	for i, r := range Crowd(n, 64, func(i int) Reply { return f.Shopper(saleID, fmt.Sprintf("shopper-%d-%d", crowd, i)).Buy(1, "") }) {
		if tickets[i] = r.Ticket; r.HTTP != http.StatusAccepted {
			f.T.Fatalf("shopper %d could not order: %s", i, r)
		}
	}
	return tickets
}

// Tally counts replies by refusal code, and the others by status code, as in "202".
func Tally(replies []Reply) map[string]int {
	tally := map[string]int{}
	for _, r := range replies {
		tally[cmp.Or(string(r.Code), fmt.Sprint(r.HTTP))]++
	}
	return tally
}
