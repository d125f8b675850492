package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Cluster says how to reach the brokers. Its fields are those of server.Kafka.
type Cluster struct {
	Brokers string
	TLS     bool
	CAFile  string
	SASL    string
	Auth    string
}

// Validate opens no file and no connection. Its error never holds the credentials.
func (c Cluster) Validate() error {
	if c.Brokers == "" {
		if c != (Cluster{}) {
			return errors.New("settings are given without brokers")
		}
		return nil
	}
	for _, address := range c.addresses() {
		host, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/@") {
			return errors.New("the brokers must be a list such as kafka1:9092,kafka2:9092, without a scheme or a user")
		}
	}
	mechanism, err := c.mechanism()
	if mechanism != nil && mechanism.Name() == "PLAIN" && !c.encrypted() {
		return errors.New("SASL PLAIN sends the password as it is, so it needs TLS")
	}
	return err
}

func (c Cluster) addresses() []string {
	return strings.Split(strings.ReplaceAll(c.Brokers, " ", ""), ",")
}

func (c Cluster) encrypted() bool { return c.TLS || c.CAFile != "" }

// mechanism is nil without SASL.
func (c Cluster) mechanism() (sasl.Mechanism, error) {
	if c.SASL == "" && c.Auth == "" {
		return nil, nil
	}
	user, password, _ := strings.Cut(c.Auth, ":")
	if user == "" || password == "" || strings.ContainsAny(c.Auth, "\r\n") {
		return nil, errors.New("SASL needs credentials of one line, user:password")
	}
	switch strings.ToLower(c.SASL) {
	case "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("the SASL mechanism must be plain, scram-sha-256 or scram-sha-512")
}

// TLSConfig reads the CA file, if there is one. It returns nil without TLS.
func (c Cluster) TLSConfig() (*tls.Config, error) {
	if !c.encrypted() {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		authorities, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the CA of Kafka: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the CA of Kafka: %s holds no PEM certificate", c.CAFile)
		}
	}
	return config, nil
}

// Client has not connected yet.
func (c Cluster) Client(options ...kgo.Opt) (*kgo.Client, error) {
	options = append(options, kgo.SeedBrokers(c.addresses()...), kgo.ClientID("sds"), kgo.DisableClientMetrics())
	config, err := c.TLSConfig()
	if err != nil {
		return nil, err
	}
	if config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	mechanism, err := c.mechanism()
	if err != nil {
		return nil, err
	}
	if mechanism != nil {
		options = append(options, kgo.SASL(mechanism))
	}
	return kgo.NewClient(options...)
}

// Probe signs in and returns the addresses that the brokers announce. It changes nothing.
func (c Cluster) Probe(ctx context.Context) (addresses []string, err error) {
	client, err := c.Client(kgo.WithContext(ctx), kgo.RequestRetries(len(c.addresses())))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	brokers, err := kadm.NewClient(client).ListBrokers(ctx)
	for _, b := range brokers {
		addresses = append(addresses, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))))
	}
	return addresses, err
}
