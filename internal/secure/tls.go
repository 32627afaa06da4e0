// Package secure reads what Sluice proves itself with and trusts: secrets in files, certificates and keys.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
)

// Files are the PEM files of one store's TLS. Each is optional.
type Files struct{ CA, Cert, Key File }

// TakeFiles removes the parameters that name the files from a URL's query. They are spelled as Postgres spells them.
func TakeFiles(query url.Values) Files {
	take := func(parameter string) File {
		defer query.Del(parameter)
		return File{Setting: parameter, Path: query.Get(parameter)}
	}
	return Files{CA: take("sslrootcert"), Cert: take("sslcert"), Key: take("sslkey")}
}

// Given reports whether any file is named.
func (f Files) Given() bool { return f.CA.Path+f.Cert.Path+f.Key.Path != "" }

// TLS verifies the server against the CA, or else the system's, and shows it the certificate if there is one.
func (f Files) TLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CA.Path != "" {
		authorities, err := f.CA.Read()
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s: the file holds no PEM certificate", f.CA.Setting)
		}
	}
	if f.Cert.Path == "" && f.Key.Path == "" {
		return config, nil
	}
	pair, err := f.pair()
	if err != nil {
		return nil, err
	}
	// With Certificates, Go would send none to a server that does not list the issuer, which hides the cause.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}

func (f Files) pair() (pair tls.Certificate, err error) {
	if f.Cert.Path == "" || f.Key.Path == "" {
		return pair, fmt.Errorf("%s and %s go together, but only one is set", f.Cert.Setting, f.Key.Setting)
	}
	cert, certErr := f.Cert.Read()
	key, keyErr := f.Key.Read()
	if err := errors.Join(certErr, keyErr); err != nil {
		return pair, err
	}
	if pair, err = tls.X509KeyPair(cert, key); err != nil {
		return pair, fmt.Errorf("%s and %s must be a PEM certificate and its unencrypted key: %w", f.Cert.Setting, f.Key.Setting, err)
	}
	return pair, nil
}

// AnyHost makes config take a trusted certificate whatever host it is for.
func AnyHost(config *tls.Config) {
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

// Advice says what to check after a handshake that waiting will not cure. It is "" for any other error.
func (f Files) Advice(err error) string {
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(x509.HostnameError)):
		return "the server's certificate is for another host"
	case errors.As(err, new(x509.CertificateInvalidError)):
		return "the server's certificate is not valid"
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(x509.UnknownAuthorityError)):
		return "the server's certificate is not trusted; give its CA as " + f.CA.Setting
	case errors.As(err, new(tls.RecordHeaderError)):
		return "the server does not speak TLS on this port"
	case op != nil && op.Op == "remote error": // a TLS alert, whose type crypto/tls keeps to itself
		return fmt.Sprintf("the server refused the handshake; check %s and %s", f.Cert.Setting, f.Key.Setting)
	}
	return ""
}
