package fleettest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
	"github.com/sluice/sluice/internal/webhook"
)

// Endpoint is a shop's webhook receiver. A request with a bad signature fails the test.
type Endpoint struct {
	api.NewWebhook
	f *Fleet

	mu    sync.Mutex
	posts []Post
	taken map[string]bool
}

// Post is one request to an Endpoint.
type Post struct {
	webhook.Body
	ID  string
	At  time.Time
	Raw []byte
}

// Endpoint adds a webhook with terms such as `"rate": 50`. If answer is not nil, it gives each reply's status.
func (f *Fleet) Endpoint(terms string, answer func(*Post, http.Header) int) *Endpoint {
	f.T.Helper()
	e := &Endpoint{f: f, taken: map[string]bool{}}
	server := httptest.NewUnstartedServer(nil)
	f.T.Cleanup(server.Close)
	f.Must(http.MethodPost, "/v1/webhooks", fmt.Sprintf(`{"url": "http://%s/hook", %s}`, server.Listener.Addr(), terms), &e.NewWebhook)
	verifier, err := standardwebhooks.NewWebhook(e.Secret)
	if err != nil {
		f.T.Fatal(err)
	}
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		post, status := Post{ID: r.Header.Get("Webhook-Id"), At: time.Now()}, http.StatusOK
		var err error
		if post.Raw, err = io.ReadAll(r.Body); err != nil {
			return // the notifier was killed
		}
		if verifier.Verify(post.Raw, r.Header) != nil || json.Unmarshal(post.Raw, &post.Body) != nil {
			f.T.Errorf("a webhook is not signed, or not an event: %s", post.Raw)
		}
		if answer != nil {
			status = answer(&post, w.Header())
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.posts = append(e.posts, post); status == http.StatusOK {
			e.taken[post.ID] = true
		}
		w.WriteHeader(status)
	})
	server.Start()
	return e
}

// Posts returns the requests that were answered so far, in the order of their arrival.
func (e *Endpoint) Posts() []Post {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(slices.Values(e.posts), func(a, b Post) int { return a.At.Compare(b.At) })
}

// Await waits until the endpoint has taken at least n different events.
func (e *Endpoint) Await(n int) {
	e.f.T.Helper()
	storetest.Eventually(e.f.T, fmt.Sprintf("the endpoint has %d events", n), func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return len(e.taken) >= n
	})
}

// AwaitStatus waits until the fleet's status of the endpoint is as described.
func (e *Endpoint) AwaitStatus(what string, is func(sale.WebhookStatus) bool) {
	e.f.T.Helper()
	storetest.Eventually(e.f.T, "the endpoint "+what, func() bool {
		return slices.ContainsFunc(e.f.Status().Webhooks, func(s sale.WebhookStatus) bool { return s.ID == e.ID && is(s) })
	})
}

// WebhookLeader returns which of the notifiers sends the webhooks.
func (f *Fleet) WebhookLeader(notifiers []*Service) (leader *Service) {
	f.T.Helper()
	storetest.Eventually(f.T, "a notifier sends the webhooks", func() bool {
		var holder string
		_ = f.DB().Get(&holder, `SELECT holder FROM leases WHERE job = $1 AND until > now()`, webhook.Job)
		for _, n := range notifiers {
			if holder != "" && strings.Contains(n.Output(), holder) {
				leader = n
			}
		}
		return leader != nil
	})
	return leader
}
