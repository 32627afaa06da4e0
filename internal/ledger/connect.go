package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/secure"
)

func parseURL(databaseURL string) (config pq.Config, files secure.Files, err error) {
	const form = "postgres://user:password@host:5432/database"
	if databaseURL == "" {
		return config, files, errors.New("SLUICE_DATABASE_URL is not set: give it as " + form)
	}
	// The parsers' messages could quote the password. An @ beyond the host means that a / or # in the password ended it.
	u, err := url.Parse(databaseURL)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" || u.User == nil && strings.Contains(u.Path+u.Fragment, "@") {
		return config, files, errors.New("SLUICE_DATABASE_URL must look like " + form + ", with the password percent-encoded")
	}
	if files = secure.TakeFiles(u.Query()); files.CA.Path == "system" {
		files.CA.Path = ""
	}
	// lib/pq reads the files itself, but passes over one that is missing, and may then verify nothing.
	if _, err = files.TLS(); err == nil {
		config, err = pq.NewConfig(databaseURL)
	}
	if err != nil {
		return config, files, fmt.Errorf("SLUICE_DATABASE_URL: %w", err)
	}
	config.SSLMode = cmp.Or(config.SSLMode, pq.SSLModeVerifyFull) // its default encrypts, but believes any server
	config.BinaryParameters = true                                // one round trip a statement, and no prepared statement for a pooler to lose
	return config, files, nil
}

// explain names the setting behind an error at the start, and makes the error Permanent if Postgres said no.
func (l *Ledger) explain(err error) error {
	advice := l.files.Advice(err)
	pqErr, _ := errors.AsType[*pq.Error](err)
	switch {
	case advice != "":
	case errors.Is(err, pq.ErrSSLNotSupported):
		advice = "add ?sslmode=disable for a server without TLS"
	case errors.Is(err, pq.ErrSSLKeyHasWorldPermissions), errors.Is(err, pq.ErrSSLKeyUnknownOwnership):
		advice = "only its owner may read sslkey"
	case pqErr != nil && (pqErr.Code.Class() == "28" || pqErr.Code.Class() == "3D" || refusedByPooler(pqErr)):
		advice = "check its user, password, database and certificate"
	default:
		return err
	}
	return retry.Permanent(fmt.Errorf("SLUICE_DATABASE_URL: %s: %w", advice, err))
}

// refusedByPooler goes by the words, since PgBouncer gives all its errors one code.
func refusedByPooler(err *pq.Error) bool {
	return err.Code == "08P01" && (strings.Contains(err.Message, "authentication failed") || strings.Contains(err.Message, "no such database"))
}

type dialer struct{}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, dialTimeout)
}

func (dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(socketTimeout))
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(socketTimeout))
	return c.Conn.Write(p)
}
