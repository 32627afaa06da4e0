package gate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/secure"
)

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func connect(redisURL string) (redis.UniversalClient, secure.Files, error) {
	u, err := secure.ParseURL(redisURL, "redis://:password@host:6379", "redis", "rediss", "unix")
	if err != nil {
		return nil, secure.Files{}, err
	}
	query := u.Query()
	files, cluster := secure.TakeFiles(query), query.Get("cluster") == "true"
	query.Del("cluster")
	if files.Given() && u.Scheme != "rediss" {
		return nil, files, errors.New("it names a certificate, so it must start with rediss://")
	}
	trust, err := files.TLS()
	if err != nil {
		return nil, files, err
	}
	// Every script may safely run twice, so one resend hides a connection that died while idle.
	for option, value := range map[string]string{"max_retries": "1", "dial_timeout": "1s", "protocol": "2"} {
		if !query.Has(option) {
			query.Set(option, value)
		}
	}
	u.RawQuery = query.Encode()
	client, err := newClient(u, cluster, trust)
	if err != nil && query.Has("password") { // a bare & in it starts an option, which go-redis would quote
		err = errors.New("an option is unknown or has a bad value, or the password is not percent-encoded")
	}
	return client, files, err
}

func newClient(u *url.URL, cluster bool, trust *tls.Config) (redis.UniversalClient, error) {
	switch {
	case cluster:
		o, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		o.ContextTimeoutEnabled, o.DialerRetries, o.Dialer = true, 1, tlsDialer(o.TLSConfig, trust, o.DialTimeout)
		return redis.NewClusterClient(o), nil
	case u.Query().Has("master_name"):
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		o.ContextTimeoutEnabled, o.DialerRetries, o.Dialer = true, 1, tlsDialer(o.TLSConfig, trust, o.DialTimeout)
		return redis.NewFailoverClient(o), nil
	default:
		o, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		o.ContextTimeoutEnabled, o.DialerRetries, o.Dialer = true, 1, tlsDialer(o.TLSConfig, trust, o.DialTimeout)
		return redis.NewClient(o), nil
	}
}

// tlsDialer verifies each node under the host that it is dialled at, where go-redis would hold them all to the URL's.
// Only a node that is announced by its IP address, behind a URL with a name, must have that name. It is nil without TLS.
func tlsDialer(fromURL, trust *tls.Config, timeout time.Duration) dialer {
	if fromURL == nil {
		return nil
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		config := fromURL.Clone()
		config.RootCAs, config.GetClientCertificate = trust.RootCAs, trust.GetClientCertificate
		if host, _, _ := net.SplitHostPort(address); net.ParseIP(host) == nil || net.ParseIP(config.ServerName) != nil {
			config.ServerName = host
		}
		return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: timeout}, Config: config}).DialContext(ctx, network, address)
	}
}

// Check refuses, with a Permanent error, a Redis that does not let Sluice in or would drop live keys to make room.
func (g *Gate) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	if cluster, ok := g.client.(*redis.ClusterClient); ok {
		err = cluster.ForEachShard(ctx, func(ctx context.Context, node *redis.Client) error { return checkEviction(ctx, node) })
	} else {
		err = checkEviction(ctx, g.client)
	}
	// A channel is the right most often forgotten, and its lack would show only with the first order.
	if err == nil {
		err = g.client.Publish(ctx, g.newsChannel(), "").Err()
	}
	if err == nil {
		err = g.client.Eval(ctx, "return 0", []string{g.prefix + ":check"}).Err()
	}
	return g.explain(err)
}

func checkEviction(ctx context.Context, node redis.Cmdable) error {
	info, err := node.Info(ctx, "memory").Result()
	if err == nil && !strings.Contains(info, "maxmemory_policy:noeviction") {
		return retry.Permanent(errors.New("this Redis evicts keys, which would lose claims: set `maxmemory-policy noeviction`"))
	}
	return err
}

// explain names the setting behind an error at the start, and makes the error Permanent if Redis said no.
func (g *Gate) explain(err error) error {
	advice := g.files.Advice(err)
	_, moved := redis.IsMovedError(err)
	_, cluster := g.client.(*redis.ClusterClient)
	switch {
	case advice != "":
	case moved && !cluster:
		advice = "it names a node of a Cluster, so add ?cluster=true"
	case redis.IsAuthError(err):
		advice = "check its user and password"
	case redis.IsPermissionError(err):
		advice = fmt.Sprintf("its user needs the keys and channels %s:* and the commands in docs/stores.md", g.prefix)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE), errors.Is(err, context.DeadlineExceeded):
		// So does a proxy before a Redis that is still starting, which is worth the wait.
		return fmt.Errorf("no answer; SLUICE_REDIS_URL must start with rediss:// for a port with TLS, and else with redis://: %w", err)
	default:
		return err
	}
	return retry.Permanent(fmt.Errorf("SLUICE_REDIS_URL: %s: %w", advice, err))
}
