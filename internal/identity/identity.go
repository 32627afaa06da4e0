// Package identity says who sent a request: the shopper, the device and the address. It stores nothing.
package identity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/golang-jwt/jwt/v5"

	"github.com/sluice/sluice/internal/seal"
)

const minSecretBytes = 16

// Config says whose logins and proxies to believe.
type Config struct {
	JWTSecret      string   `name:"jwt-secret" help:"Secret that the shop signs logins with (HS256, HS384 or HS512)."`
	JWKSURL        string   `name:"jwks-url" help:"URL of the public keys that the shop signs logins with (RSA, ECDSA or Ed25519)."`
	JWTIssuer      string   `name:"jwt-issuer" help:"If set, the iss claim that the shop's logins must carry."`
	JWTAudience    string   `name:"jwt-audience" help:"If set, a value that the aud claim of the shop's logins must hold."`
	Guests         bool     `name:"guests" help:"Give a login to anyone who asks. A limit per shopper then stops nobody."`
	TrustedProxies []string `name:"trusted-proxies" help:"Addresses or CIDR ranges whose X-Forwarded-For counts."`
}

// Verifier reads logins, devices and addresses. It is safe for concurrent use.
type Verifier struct {
	cfg  Config
	keys seal.Keys
	log  *slog.Logger

	parser *jwt.Parser
	last   atomic.Pointer[knownHeader]
	// The keys are held as the parser takes them, which saves an allocation on each login.
	shopSecret, guestKeys, testKeys any
	jwks                            *keySet
	verified                        cache

	proxies     []netip.Prefix
	strayHeader sync.Once
}

// New checks the settings and fetches the shop's public keys, which it keeps fresh until ctx ends.
func New(ctx context.Context, cfg Config, keys seal.Keys, log *slog.Logger) (*Verifier, error) {
	if cfg.JWTSecret == "" && cfg.JWKSURL == "" && !cfg.Guests {
		return nil, errors.New("no shopper could log in: set SLUICE_JWT_SECRET to the secret that the shop signs logins with, " +
			"or SLUICE_JWKS_URL to its public keys, or SLUICE_GUESTS=true to let anyone in")
	}
	if cfg.JWTSecret != "" && len(cfg.JWTSecret) < minSecretBytes {
		return nil, fmt.Errorf("SLUICE_JWT_SECRET must be at least %d characters long: make one with `openssl rand -hex 32`", minSecretBytes)
	}
	proxies, err := parseProxies(cfg.TrustedProxies)
	if err != nil {
		return nil, fmt.Errorf("SLUICE_TRUSTED_PROXIES: %w", err)
	}
	v := &Verifier{
		cfg: cfg, keys: keys, log: log, proxies: proxies,
		// The parser's own validation formats an error even for a good login, so claims.login does that job.
		parser:     jwt.NewParser(jwt.WithoutClaimsValidation()),
		shopSecret: []byte(cfg.JWTSecret),
		guestKeys:  ownKeys(keys, guestKID),
		testKeys:   ownKeys(keys, testKID),
	}
	if cfg.JWKSURL != "" {
		if v.jwks, err = watchKeySet(ctx, cfg.JWKSURL, log); err != nil {
			return nil, fmt.Errorf("SLUICE_JWKS_URL must be the http or https URL of a JSON Web Key Set: %w", err)
		}
	}
	return v, nil
}
