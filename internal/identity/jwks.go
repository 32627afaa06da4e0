package identity

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"
)

const (
	refreshEvery   = 30 * time.Second
	refetchEvery   = 5 * time.Second // at most, for logins with an unknown kid
	fetchTimeout   = refetchEvery    // so that one request at a time waits for a fetch
	maxKeySetBytes = 1 << 20
)

// keySet is the shop's public keys. It times its own fetches, because keyfunc's
// refetch makes requests wait for its rate limiter.
type keySet struct {
	ctx       context.Context
	url       string
	log       *slog.Logger
	keys      keyfunc.Keyfunc
	refetches *rate.Limiter
}

func watchKeySet(ctx context.Context, url string, log *slog.Logger) (*keySet, error) {
	keys, err := keyfunc.New(keyfunc.Options{Ctx: ctx, Storage: jwkset.NewMemoryStorage(), UseWhitelist: []jwkset.USE{jwkset.UseSig, ""}})
	if err != nil {
		return nil, err
	}
	s := &keySet{ctx: ctx, url: url, log: log, keys: keys, refetches: rate.NewLimiter(rate.Every(refetchEvery), 1)}
	if err := s.fetch(); err != nil {
		return nil, err
	}
	if set, err := keys.VerificationKeySet(ctx); err != nil || len(set.Keys) == 0 {
		return nil, errors.New(`its answer has no signing key under "keys" (an OpenID provider gives the URL as jwks_uri)`)
	}
	go s.watch()
	return s, nil
}

func (s *keySet) watch() {
	for ticks := time.Tick(refreshEvery); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-ticks:
			s.refresh()
		}
	}
}

// key finds a token's key. One request with an unknown kid waits for a fetch; the others are refused at once.
func (s *keySet) key(token *jwt.Token) (any, error) {
	key, err := s.keys.Keyfunc(token)
	if errors.Is(err, jwkset.ErrKeyNotFound) && s.refetches.Allow() {
		s.refresh()
		return s.keys.Keyfunc(token)
	}
	return key, err
}

func (s *keySet) refresh() {
	if err := s.fetch(); err != nil && s.ctx.Err() == nil {
		s.log.Warn("cannot refresh the keys at SLUICE_JWKS_URL; keeping the last ones", "error", err)
	}
}

// fetch replaces the keys, or leaves them as they were if it fails.
func (s *keySet) fetch() error {
	_, err := jwkset.NewStorageFromHTTP(s.url, jwkset.HTTPClientStorageOptions{
		Ctx: s.ctx, Storage: s.keys.Storage(), HTTPTimeout: fetchTimeout, Client: &http.Client{Transport: boundedTransport{}},
	})
	return err
}

type boundedTransport struct{}

func (boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxKeySetBytes)
	}
	return response, err
}
