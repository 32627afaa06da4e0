package openapi_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/admin"
	"github.com/sluice/sluice/internal/consumer"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/ingest"
	"github.com/sluice/sluice/internal/notifier"
	"github.com/sluice/sluice/internal/openapi"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// side is one of the two APIs, with the description that it serves.
type side struct {
	t      *testing.T
	url    string
	router chi.Routes
	spec   *openapi3.T
	token  string
	// answered holds the operations that have succeeded.
	answered map[string]bool
}

// start runs all services in this process, so that tests can walk their routers.
func start(t *testing.T) (shoppers, operators *side, stores storetest.Env) {
	stores = storetest.New(t)
	cfg := &service.Config{OpsListen: "127.0.0.1:0", LogLevel: "error", Stores: service.Stores{
		DatabaseURL: stores.DatabaseURL, RedisURL: stores.RedisURL, Kafka: queue.Config{Brokers: stores.KafkaBrokers}, Prefix: stores.Prefix,
	}}
	_, err := cfg.Migrate(t.Context(), 1, slog.New(slog.DiscardHandler))
	check(t, err)
	keys, _ := seal.ParseKeys(fleettest.Secret)
	logins, err := identity.New(t.Context(), identity.Config{JWTSecret: fleettest.JWTSecret, Guests: true}, keys, cfg.Logger())
	check(t, err)

	handlers, stopped := make(chan [2]http.Handler), make(chan error, 1)
	go func() {
		stopped <- service.Run(t.Context(), "test", cfg, func(ctx context.Context, p *service.Process) error {
			door, err := ingest.Start(ctx, p, keys, logins)
			if err != nil {
				return err
			}
			door.Method(http.MethodGet, notifier.StreamPath, notifier.Start(p, keys))
			tokens := &admin.Tokens{Admin: fleettest.AdminToken, Shop: fleettest.ShopToken, Viewer: fleettest.ViewerToken}
			handlers <- [2]http.Handler{door, admin.Start(p, keys, tokens)}
			return consumer.Start(ctx, p)
		})
	}()
	select {
	case err := <-stopped:
		t.Fatal(err)
	case h := <-handlers:
		t.Cleanup(func() {
			if err := <-stopped; err != nil {
				t.Error(err)
			}
		})
		shoppers, operators = serve(t, h[0]).as(fleettest.Login("ann")), serve(t, h[1]).as(fleettest.AdminToken)
	}
	return shoppers, operators, stores
}

func serve(t *testing.T, handler http.Handler) *side {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	router, ok := handler.(chi.Routes)
	if !ok {
		t.Fatalf("%T does not list its routes", handler)
	}
	s := &side{t: t, url: server.URL, router: router, answered: map[string]bool{}}
	file := httptest.NewRecorder()
	handler.ServeHTTP(file, httptest.NewRequest(http.MethodGet, openapi.Path, nil))
	var err error
	s.spec, err = openapi3.NewLoader().LoadFromData(file.Body.Bytes())
	check(t, err)
	check(t, s.spec.Validate(t.Context()))
	// Clients must expect new fields, but here each one has to be described.
	for _, schema := range s.spec.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return s
}

func (s *side) as(token string) *side {
	other := *s
	other.token = token
	return &other
}

// try sends a request such as "GET /v1/rules", and fails the test unless the reply is as described.
// A request that succeeds must be as described too. It returns the reply's status and its fields that are text.
func (s *side) try(line, body string) (status int, fields map[string]string) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := func() *http.Request {
		req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
		check(s.t, err)
		req.Header.Set("Authorization", "Bearer "+s.token)
		if req.Header.Set("Content-Type", "text/plain"); strings.HasPrefix(body, "{") {
			req.Header.Set("Content-Type", "application/json")
		}
		return req
	}
	res, err := http.DefaultClient.Do(request())
	check(s.t, err)
	defer res.Body.Close()
	reply := s.read(res)

	input := s.match(request())
	input.Options = &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	if err := openapi3filter.ValidateResponse(s.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Options: input.Options, Status: res.StatusCode, Header: res.Header, Body: io.NopCloser(bytes.NewReader(reply)),
	}); err != nil {
		s.t.Errorf("%s: %.300v\n%d %.1000s", line, err, res.StatusCode, reply)
	}
	if res.StatusCode < http.StatusBadRequest {
		s.answered[input.Route.Operation.OperationID] = true
		if err := openapi3filter.ValidateRequest(s.t.Context(), input); err != nil {
			s.t.Errorf("%s: %.300v", line, err)
		}
	}
	_ = json.Unmarshal(reply, &fields) // fields of other types stay empty
	return res.StatusCode, fields
}

// read returns the body, or of a stream its first event, which it checks.
func (s *side) read(res *http.Response) []byte {
	if !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(res.Body)
		check(s.t, err)
		return body
	}
	for lines := bufio.NewScanner(res.Body); lines.Scan(); {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok {
			var ticket any
			check(s.t, json.Unmarshal(data, &ticket))
			check(s.t, s.spec.Components.Schemas["Ticket"].Value.VisitJSON(ticket))
			return data
		}
	}
	s.t.Fatal("the stream has no event")
	return nil
}

// match finds the operation under the pattern that the real router picks.
func (s *side) match(req *http.Request) *openapi3filter.RequestValidationInput {
	found := chi.NewRouteContext()
	pattern := s.router.Find(found, req.Method, req.URL.Path)
	item := s.spec.Paths.Value(pattern)
	if item == nil || item.GetOperation(req.Method) == nil {
		s.t.Fatalf("%s %s has no route, or no description", req.Method, req.URL.Path)
	}
	params := map[string]string{}
	for _, name := range found.URLParams.Keys {
		params[name] = found.URLParam(name)
	}
	return &openapi3filter.RequestValidationInput{Request: req, PathParams: params, Route: &routers.Route{
		Spec: s.spec, Path: pattern, PathItem: item, Method: req.Method, Operation: item.GetOperation(req.Method),
	}}
}

// want repeats a request until it has the status, since a change takes a moment to reach every service.
func (s *side) want(status int, line, body string) (fields map[string]string) {
	s.t.Helper()
	storetest.Eventually(s.t, line+" answers "+http.StatusText(status), func() bool {
		var got int
		got, fields = s.try(line, body)
		return got == status
	})
	return fields
}
