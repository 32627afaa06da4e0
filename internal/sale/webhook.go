package sale

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The limits of webhooks.
const (
	MaxWebhooks        = 50
	MaxWebhookRate     = 100_000
	MaxWebhookAttempts = 10
)

// EventTypes are the types that an endpoint may choose from.
var EventTypes = []string{
	"order.confirmed", "order.paid", "order.extended", "order.cancelled", "order.expired",
	"order.rejected", "order.failed", "order.queued", "order.erased",
}

// EventType names the order's last change.
func (o *Order) EventType() string { return "order." + o.Change }

// EventID is the same for every delivery of this state of the order.
func (o *Order) EventID() string { return fmt.Sprintf("evt_%s_%d", o.OrderID, o.Version) }

// WebhookTerms are what the operator chooses for an endpoint.
type WebhookTerms struct {
	URL string `json:"url"`
	// Rate is the most requests a second, from the whole fleet. 0 is uncapped.
	Rate int `json:"rate"`
	// Types is empty for all events.
	Types []string `json:"types"`
	// Attempts is how often an event is tried before it gives up.
	Attempts int `json:"attempts"`
}

// DefaultWebhookTerms floods nobody.
func DefaultWebhookTerms() WebhookTerms { return WebhookTerms{Rate: 100, Attempts: MaxWebhookAttempts} }

// Check returns a refusal that names the first bad field.
func (t *WebhookTerms) Check() error {
	for _, name := range t.Types {
		if err := OneOf("types", name, EventTypes...); err != nil {
			return err
		}
	}
	return cmp.Or(
		need(t.URL != "", "url", "is missing"),
		CheckURL("url", t.URL),
		Between("rate", t.Rate, 0, MaxWebhookRate),
		Between("attempts", t.Attempts, 1, MaxWebhookAttempts),
	)
}

// Wants reports whether the endpoint chose this event's type.
func (t *WebhookTerms) Wants(o *Order) bool {
	return len(t.Types) == 0 || slices.Contains(t.Types, o.EventType())
}

// Webhook is an endpoint as it may be listed and logged: it has no secret, and its URL is masked.
type Webhook struct {
	ID string `json:"id"`
	WebhookTerms
	CreatedAt time.Time `json:"created_at"`
}

var plainWord = regexp.MustCompile(`^[a-z._-]{0,15}[0-9]?$`)

// MaskURL drops every part of a checked URL that could be a credential. Many providers
// put theirs in the path, so only short lower-case words of that stay.
func MaskURL(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if !plainWord.MatchString(segment) {
			segments[i] = "***"
		}
	}
	return u.Scheme + "://" + u.Host + strings.Join(segments, "/")
}

// WebhookStatus is how an endpoint is doing.
type WebhookStatus struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// Lag is the events that it has yet to look at, wanted or not, and those that wait for another attempt.
	Lag           int64   `json:"lag"`
	OldestSeconds float64 `json:"oldest_seconds"`
	// Breaker is "open" or "closed".
	Breaker string `json:"breaker"`
	GaveUp  int    `json:"gave_up"`
}

// FailedDelivery is an event that gave up.
type FailedDelivery struct {
	ID       string    `json:"id" db:"id"`
	Type     string    `json:"type" db:"type"`
	OrderID  uuid.UUID `json:"order_id" db:"order_id"`
	Attempts int       `json:"attempts" db:"attempts"`
	Error    string    `json:"error" db:"error"`
	LastAt   time.Time `json:"last_at" db:"last_at"`
}
