// Package kafka is wasmpipe's Kafka client: a consumer that commits only safe
// offsets, and a producer whose every wait is bounded.
package kafka

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// Access is how to get into a cluster. It is safe for concurrent use.
type Access struct {
	auth     *security.Auth
	common   []kgo.Opt
	isTLS    bool
	redactor security.Redactor
	// sampledLog is for warnings that repeat for as long as a broker is down.
	sampledLog zerolog.Logger
}

// NewAccess checks the auth and tls blocks, of which either may be nil.
func NewAccess(auth *security.Auth, secure *security.TLS, log zerolog.Logger) (*Access, error) {
	a := &Access{auth: auth, isTLS: secure != nil, sampledLog: log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second})}
	a.common = []kgo.Opt{kgo.WithLogger(clientLog{a}), kgo.DisableClientMetrics()}
	if auth != nil {
		if auth.User == "" || auth.Password == "" || len(auth.Header) > 0 {
			return nil, errors.New("auth: Kafka takes a user and a password, and nothing else")
		}
		a.redactor = a.redactor.With(auth.Secrets()...)
	}
	if secure != nil {
		config, err := secure.Client()
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		a.common = append(a.common, kgo.DialTLSConfig(config))
	}
	return a, nil
}

// explain returns an error's text, without credentials.
func (a *Access) explain(err error) string {
	text := a.redactor.Text(err.Error())
	if errors.Is(err, io.EOF) {
		text += " (the broker hung up, as some do at a wrong login or where they expect auth or tls)"
	}
	return text
}

// Cluster names a cluster and this client in it.
type Cluster struct {
	// Servers are host:port.
	Servers  []string
	ClientID string
	// Mechanism counts only with an auth block.
	Mechanism string
}

// options returns what consumers and producers have in common. It requires a server, since the library would default to localhost.
func (a *Access) options(c Cluster) ([]kgo.Opt, error) {
	if len(c.Servers) == 0 {
		return nil, errors.New("there are no bootstrap servers")
	}
	options := append([]kgo.Opt{kgo.SeedBrokers(c.Servers...), kgo.ClientID(c.ClientID)}, a.common...)
	if a.auth == nil {
		return options, nil
	}
	var mechanism sasl.Mechanism
	login := scram.Auth{User: a.auth.User, Pass: a.auth.Password}
	switch c.Mechanism {
	case "PLAIN":
		mechanism = plain.Auth{User: login.User, Pass: login.Pass}.AsMechanism()
		if !a.isTLS {
			a.sampledLog.Warn().Msg("SASL PLAIN without a tls block sends the password unencrypted")
		}
	case "SCRAM-SHA-256":
		mechanism = login.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		mechanism = login.AsSha512Mechanism()
	default:
		return nil, fmt.Errorf("there is no SASL mechanism %q", c.Mechanism)
	}
	return append(options, kgo.SASL(mechanism)), nil
}

// clientLog passes on the library's warnings.
type clientLog struct{ access *Access }

func (clientLog) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l clientLog) Log(_ kgo.LogLevel, message string, pairs ...any) {
	entry := l.access.sampledLog.Warn()
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		key := fmt.Sprint(pairs[0])
		if key == "err" {
			key = zerolog.ErrorFieldName
		}
		entry = entry.Str(key, l.access.redactor.Text(fmt.Sprint(pairs[1])))
	}
	entry.Msg("Kafka: " + message)
}

const maxTopicBytes = 249

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// CheckTopic refuses a name that no broker would take.
func CheckTopic(name string) error {
	if len(name) > maxTopicBytes || name == "." || name == ".." || !topicName.MatchString(name) {
		return fmt.Errorf("%.60q is not a topic's name, which is 1 to %d of a-z, A-Z, 0-9, '.', '_' and '-'", name, maxTopicBytes)
	}
	return nil
}
