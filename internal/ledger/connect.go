package ledger

import (
	"cmp"
	"crypto/rand"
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
	if _, err = secure.ParseURL(databaseURL, form, "postgres", "postgresql"); err == nil {
		config, err = pq.NewConfig(databaseURL)
	}
	if err == nil {
		config.SSLMode = cmp.Or(config.SSLMode, pq.SSLModeVerifyFull) // its default encrypts, but believes any server
		config.BinaryParameters = true                                // one round trip a statement, and no prepared statement for a pooler to lose
		files, err = loadTLS(&config)
	}
	if err != nil {
		return config, files, fmt.Errorf("SLUICE_DATABASE_URL: %w", err)
	}
	return config, files, nil
}

// loadTLS reads the files in place of lib/pq, which cannot read one with a byte order mark,
// and passes over one that is missing, so that it may then verify nothing.
func loadTLS(config *pq.Config) (secure.Files, error) {
	files := secure.TakeFiles(url.Values{"sslrootcert": {config.SSLRootCert}, "sslcert": {config.SSLCert}, "sslkey": {config.SSLKey}})
	if files.CA.Path == "system" {
		files.CA.Path = ""
	}
	trust, err := files.TLS()
	if err != nil || !files.Given() {
		return files, err
	}
	switch mode := config.SSLMode; {
	case mode == pq.SSLModeVerifyFull:
		trust.ServerName = config.Host
	case mode == pq.SSLModeVerifyCA, mode == pq.SSLModeRequire && files.CA.Path != "":
		secure.AnyHost(trust)
	case mode == pq.SSLModeRequire:
		trust.InsecureSkipVerify = true
	default:
		return files, fmt.Errorf("it names a certificate, but sslmode=%s would do without TLS: take one of them out", mode)
	}
	config.SSLMode, config.SSLRootCert = pq.SSLMode("pqgo-"+rand.Text()), ""
	if config.SSLCert != "" { // lib/pq loads the pair again, whatever it is given
		cert, certErr := files.Cert.Read()
		key, keyErr := files.Key.Read()
		config.SSLInline, config.SSLCert, config.SSLKey, err = true, string(cert), string(key), errors.Join(certErr, keyErr)
	}
	return files, errors.Join(err, pq.RegisterTLSConfig(string(config.SSLMode), trust))
}

// explain names the setting behind an error at the start, and makes the error Permanent if Postgres said no.
func (l *Ledger) explain(err error) error {
	advice := l.files.Advice(err)
	pqErr, _ := errors.AsType[*pq.Error](err)
	switch {
	case advice != "":
	case errors.Is(err, pq.ErrSSLNotSupported):
		advice = "add ?sslmode=disable for a server without TLS"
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
