package admin

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

const minTokenBytes = 16

// role is a set of the three kinds of caller.
type role int

const (
	admins role = 1 << iota
	shops
	viewers

	readers = admins | viewers
)

func (r role) String() string {
	return map[role]string{admins: "admin", shops: "shop", viewers: "viewer"}[r]
}

// Tokens are the admin API's bearer tokens.
type Tokens struct {
	Admin  string `name:"admin-token" help:"Bearer token that may do everything."`
	Shop   string `name:"shop-token" help:"Optional bearer token that may only read, pay, extend and cancel orders."`
	Viewer string `name:"viewer-token" help:"Optional bearer token that may only read."`
}

// byRole trims the tokens, since HTTP trims a header and a token with a space or a CR at its end could never be sent.
func (t *Tokens) byRole() map[role]string {
	return map[role]string{admins: strings.TrimSpace(t.Admin), shops: strings.TrimSpace(t.Shop), viewers: strings.TrimSpace(t.Viewer)}
}

// Check refuses tokens that are missing, short or the same.
func (t *Tokens) Check() error {
	tokens, taken := t.byRole(), map[string]bool{}
	for _, r := range []role{admins, shops, viewers} {
		switch token := tokens[r]; {
		case token == "" && r != admins:
		case len(token) < minTokenBytes:
			return fmt.Errorf("SLUICE_%s_TOKEN must be at least %d characters long: make one with `openssl rand -hex 32`", strings.ToUpper(r.String()), minTokenBytes)
		case taken[token]:
			return errors.New("SLUICE_ADMIN_TOKEN, SLUICE_SHOP_TOKEN and SLUICE_VIEWER_TOKEN must all differ")
		default:
			taken[token] = true
		}
	}
	return nil
}

// role returns whose token this is, or 0. Comparing hashes hides even a token's length.
func (t *Tokens) role(given string) (found role) {
	sum := sha256.Sum256([]byte(given))
	for r, token := range t.byRole() {
		if want := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(sum[:], want[:]) == 1 && token != "" {
			found = r
		}
	}
	return found
}

type caller struct {
	role role
	name string
}

type callerKey struct{}

func (s *server) authorize(r *http.Request, allowed role) (*http.Request, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	c := caller{role: s.tokens.role(token)}
	if c.role == 0 || !strings.EqualFold(scheme, "Bearer") {
		return nil, sale.Refusef(sale.Unauthenticated, "The token is missing or wrong. Send it as `Authorization: Bearer ...`.")
	}
	if c.role&allowed == 0 {
		return nil, sale.Refusef(sale.Forbidden, "The %s token may not do that.", c.role)
	}
	c.name, _ = url.PathUnescape(r.Header.Get(api.OperatorHeader))
	if err := sale.CheckText(api.OperatorHeader, c.name, sale.MaxNameBytes); err != nil {
		return nil, err
	}
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, c)), nil
}

func callerOf(r *http.Request) caller {
	c, _ := r.Context().Value(callerKey{}).(caller)
	return c
}

// who names the caller for the log of changes. The token vouches for the role; the name is the caller's own word.
func who(r *http.Request) string {
	c := callerOf(r)
	if c.name == "" {
		return c.role.String()
	}
	return fmt.Sprintf("%s (%s)", c.role, c.name)
}

// getCaller asks no store, so an operator can log in to the console while they are all down.
func getCaller(w http.ResponseWriter, r *http.Request) error {
	return web.JSON(w, http.StatusOK, api.Caller{Role: callerOf(r).role.String()})
}
