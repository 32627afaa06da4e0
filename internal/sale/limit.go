package sale

import (
	"cmp"
	"time"

	jsonv1 "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	"github.com/goccy/go-json/v2"
)

// Limit is one request limit: Rate requests each Per, on a route, for each value of a key.
type Limit struct {
	Name      string    `json:"name"`
	Route     Route     `json:"route"`
	Key       Key       `json:"key"`
	Algorithm Algorithm `json:"algorithm"`
	Scope     Scope     `json:"scope"`
	Rate      int       `json:"rate"`
	Per       Duration  `json:"per"`
	// Burst is the size of a token bucket.
	Burst int `json:"burst,omitempty"`
	// Wait is how long a request over the limit may wait for its turn before it is refused.
	Wait Duration `json:"wait,omitempty"`
	// Watch counts what the limit would refuse, and refuses nothing.
	Watch bool `json:"watch,omitempty"`
}

// Route is a kind of shopper's request.
type Route string

// The routes.
const (
	RouteAll     Route = "all"
	RouteSale    Route = "sale"
	RouteGuests  Route = "guests"
	RouteDevices Route = "devices"
	RouteCaptcha Route = "captcha"
	RouteTokens  Route = "tokens"
	RouteOrders  Route = "orders"
	RouteTickets Route = "tickets"
	RouteMe      Route = "me"
)

// HasLogin reports whether requests on the route carry a login.
func (r Route) HasLogin() bool {
	return r == RouteCaptcha || r == RouteTokens || r == RouteOrders || r == RouteMe
}

// Key says whose requests a limit counts together.
type Key string

// The keys.
const (
	KeyEveryone Key = "everyone"
	KeyShopper  Key = "shopper"
	KeyAddress  Key = "address"
	KeyDevice   Key = "device"
	KeyApp      Key = "app"
)

// Algorithm is how a limit counts.
type Algorithm string

// The algorithms. Windows start on the clock. A sliding window counts the present
// window, plus the share of the one before that lies within the last Per.
const (
	FixedWindow   Algorithm = "fixed_window"
	SlidingWindow Algorithm = "sliding_window"
	TokenBucket   Algorithm = "token_bucket"
)

// Scope says whether each process counts alone, or all together through Redis.
type Scope string

// The scopes.
const (
	ScopeProcess Scope = "process"
	ScopeFleet   Scope = "fleet"
)

// UnmarshalJSON gives encoding/json the same defaults.
func (l *Limit) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, l, jsonv1.DefaultOptionsV1())
}

// UnmarshalJSONFrom fills in what a limit leaves out: only its name, route and rate are required.
func (l *Limit) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type fields Limit
	given := struct {
		fields
		Burst *int `json:"burst"`
	}{fields: fields{Key: KeyEveryone, Algorithm: TokenBucket, Scope: ScopeProcess, Per: Duration(time.Second)}}
	if err := json.UnmarshalDecode(decoder, &given); err != nil {
		return err
	}
	*l = Limit(given.fields)
	if given.Burst != nil {
		l.Burst = *given.Burst
	} else if l.Algorithm == TokenBucket {
		l.Burst = l.Rate
	}
	return nil
}

// Check returns a refusal that names the first bad field.
func (l *Limit) Check() error {
	return cmp.Or(
		CheckID("name", l.Name),
		OneOf("route", l.Route, RouteAll, RouteSale, RouteGuests, RouteDevices, RouteCaptcha, RouteTokens, RouteOrders, RouteTickets, RouteMe),
		OneOf("key", l.Key, KeyEveryone, KeyShopper, KeyAddress, KeyDevice, KeyApp),
		OneOf("algorithm", l.Algorithm, FixedWindow, SlidingWindow, TokenBucket),
		OneOf("scope", l.Scope, ScopeProcess, ScopeFleet),
		Between("rate", l.Rate, 1, 10_000_000),
		Between("per", l.Per, Duration(10*time.Millisecond), Duration(24*time.Hour)),
		l.checkBurst(),
		Between("wait", l.Wait, 0, Duration(5*time.Second)),
		need(l.Key != KeyShopper && l.Key != KeyApp || l.Route == RouteAll || l.Route.HasLogin(),
			"key", "comes from the login, so the route must be captcha, tokens, orders, me or all"),
	)
}

func (l *Limit) checkBurst() error {
	if l.Algorithm == TokenBucket {
		return Between("burst", l.Burst, 1, 10_000_000)
	}
	return need(l.Burst == 0, "burst", "must be left out of a window: only a token_bucket has one")
}
