package storetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/local"
)

// Authority is a private CA. Each field is the path of a PEM file.
type Authority struct {
	CA string
	// Cert and Key are a client's, named local.Role.
	Cert, Key string
	// A server's are for 127.0.0.1 alone.
	serverCert, serverKey string
}

// NewAuthority makes a CA and what it signs.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	dir := t.TempDir()
	var root *x509.Certificate
	var rootKey *ecdsa.PrivateKey
	issue := func(name string, cert *x509.Certificate) (certPath, keyPath string) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, err)
		cert.Subject, cert.NotBefore, cert.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		if cert.IsCA {
			root, rootKey = cert, key
		}
		signed, err := x509.CreateCertificate(rand.Reader, cert, root, key.Public(), rootKey)
		must(t, err)
		private, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, err)
		certPath, keyPath = filepath.Join(dir, name+".crt"), filepath.Join(dir, name+".key")
		must(t, os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
		must(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
		return certPath, keyPath
	}
	a := &Authority{}
	a.CA, _ = issue("ca-"+rand.Text(), &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	a.Cert, a.Key = issue(local.Role, &x509.Certificate{})
	a.serverCert, a.serverKey = issue("server", &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	return a
}

// query names the client's files as the URLs of Postgres and Redis do.
func (a *Authority) query() url.Values {
	return url.Values{"sslrootcert": {a.CA}, "sslcert": {a.Cert}, "sslkey": {a.Key}}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
