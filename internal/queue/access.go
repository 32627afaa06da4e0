package queue

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/secure"
)

// Config says how to reach Kafka.
type Config struct {
	Brokers  []string `name:"kafka-brokers" placeholder:"HOST:PORT" help:"Kafka's bootstrap brokers, separated by commas."`
	TLS      bool     `name:"kafka-tls" help:"Reach Kafka over TLS, and verify it. A CA or a client certificate turns this on too."`
	CA       string   `name:"kafka-ca" placeholder:"PATH" help:"PEM file of the CAs that Kafka is verified against, in place of the system's."`
	Cert     string   `name:"kafka-cert" placeholder:"PATH" help:"PEM file of the client certificate for Kafka."`
	Key      string   `name:"kafka-key" placeholder:"PATH" help:"PEM file of that certificate's key."`
	SASL     string   `name:"kafka-sasl" placeholder:"MECHANISM" help:"Log in to Kafka with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."`
	User     string   `name:"kafka-user" help:"The user for Kafka's SASL."`
	Password string   `name:"kafka-password" help:"The password for Kafka's SASL."`
}

func (c *Config) files() secure.Files {
	return secure.Files{
		CA:   secure.File{Setting: "SLUICE_KAFKA_CA", Path: c.CA},
		Cert: secure.File{Setting: "SLUICE_KAFKA_CERT", Path: c.Cert},
		Key:  secure.File{Setting: "SLUICE_KAFKA_KEY", Path: c.Key},
	}
}

// encryption is nil without TLS.
func (c *Config) encryption() (*tls.Config, error) {
	if !c.TLS && !c.files().Given() {
		return nil, nil
	}
	return c.files().TLS()
}

// login is nil without SASL.
func (c *Config) login() (sasl.Mechanism, error) {
	if c.SASL+c.User+c.Password == "" {
		return nil, nil
	}
	if c.User == "" || c.Password == "" {
		return nil, errors.New("SASL needs both SLUICE_KAFKA_USER and SLUICE_KAFKA_PASSWORD")
	}
	algorithm := scram.SHA256
	switch strings.ToUpper(c.SASL) {
	case "PLAIN":
		return plain.Mechanism{Username: c.User, Password: c.Password}, nil
	case "SCRAM-SHA-256":
	case "SCRAM-SHA-512":
		algorithm = scram.SHA512
	default:
		return nil, errors.New("with a Kafka user, SLUICE_KAFKA_SASL must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	}
	mechanism, err := scram.Mechanism(algorithm, c.User, c.Password)
	if err != nil { // its message would quote the password
		return nil, errors.New("SLUICE_KAFKA_USER or SLUICE_KAFKA_PASSWORD holds a character that SCRAM forbids")
	}
	return mechanism, nil
}

// dial hangs up on a broker that stalls in the login, to which kafka-go applies no deadline.
// It cancels ctx once the connection is ready.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() {
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				_ = conn.Close()
			}
		})
	}
	return conn, err
}

// explain names the setting behind an error at the start, and makes the error Permanent if the broker said no.
func (q *Queue) explain(err error) error {
	advice := q.files.Advice(err)
	switch {
	case advice != "":
	case errors.Is(err, kafka.SASLAuthenticationFailed):
		advice = "check SLUICE_KAFKA_USER and SLUICE_KAFKA_PASSWORD"
	case errors.Is(err, kafka.UnsupportedSASLMechanism), errors.Is(err, kafka.IllegalSASLState):
		advice = "this listener does not offer the mechanism in SLUICE_KAFKA_SASL"
	case errors.Is(err, kafka.TopicAuthorizationFailed), errors.Is(err, kafka.GroupAuthorizationFailed):
		advice = fmt.Sprintf("the user needs Read, Write and DescribeConfigs on the topics %s.*, and Read on the groups %[1]s.*", q.prefix)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		// So does a proxy before a broker that is still starting, which is worth the wait.
		return fmt.Errorf("the broker hung up; check that SLUICE_KAFKA_TLS, SLUICE_KAFKA_CERT and SLUICE_KAFKA_SASL fit its listener: %w", err)
	default:
		return err
	}
	return retry.Permanent(fmt.Errorf("kafka: %s: %w", advice, err))
}
