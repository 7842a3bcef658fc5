package host

import (
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
	"github.com/wasmpipe/wasmpipe/runtime/internal/kafka"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// connections are a plugin's clients, each of which is nil without a grant for it. They connect when first used.
type connections struct {
	network *network.Client
	kafka   *kafka.Producer
}

// Close hangs up. The clients can be used again.
func (c connections) Close() {
	if c.network != nil {
		c.network.Close()
	}
	if c.kafka != nil {
		c.kafka.Close()
	}
}

// connectionsKey is equal for the instances of one block, also across a reload that leaves its settings alone.
// Two blocks never share clients, since those log and report under one block's name.
type connectionsKey struct {
	// block is the one thing in a Spec that is the same from one reload to the next.
	block    *plugin.Stats
	settings [sha256.Size]byte
}

// connectionsFor returns the clients that the block's instances are using, or else the plugin's own.
func (p *Plugin) connectionsFor(holder *shared.Holder) connections {
	own := func() (connections, error) { return p.connections, nil }
	inUse, _ := shared.Get(holder, connectionsKey{p.spec.Stats, p.specDigest}, own) // own cannot fail
	return inUse
}

// addBucket makes one grant of the options that describe a bucket, if any names one.
func (p *Plugin) addBucket() error {
	set := &p.services.Grants
	if set.Bucket.Name == "" {
		return nil
	}
	var aws security.AWS
	if auth := p.spec.Auth; auth != nil && auth.AWS != nil {
		aws = *auth.AWS
	} else if set.Bucket.Endpoint == "" {
		return errors.New("requests to Amazon S3 must be signed: add an auth block with aws {} in it, which may be empty")
	}
	if err := set.Bucket.Complete(aws.Region); err != nil {
		return err
	}
	set.Grants = append(set.Grants, grant.Grant{Kind: abi.GrantS3Bucket, Target: set.Bucket.URL()})
	return nil
}

// connect makes the clients that a plugin's grants call for, and takes the
// credentials out of the URLs that its guest will see.
func (p *Plugin) connect() (err error) {
	spec := &p.spec
	grants := p.services.Grants
	hasKafka := grants.Has(abi.GrantKafka)
	if hasKafka {
		access, err := kafka.NewAccess(spec.Auth, spec.TLS, spec.Log)
		if err != nil {
			return err
		}
		p.connections.kafka = kafka.NewProducer(access)
	}
	hasHTTP := grants.Has(abi.GrantHTTP) || grants.Has(abi.GrantS3Bucket)
	hasTCP := grants.Has(abi.GrantTCP)
	switch {
	case spec.Auth != nil && spec.Auth.AWS != nil && !hasHTTP:
		return errors.New("the aws block signs HTTP requests, and no option grants this plugin any")
	case spec.Auth != nil && !hasHTTP && !hasKafka:
		return errors.New("the auth block would have no effect, because no option grants this plugin HTTP or Kafka")
	case spec.TLS != nil && !hasHTTP && !hasTCP && !hasKafka:
		return errors.New("the tls block would have no effect, because no option grants this plugin the network")
	case !hasHTTP && !hasTCP:
		return nil
	}
	if spec.TLS != nil && slices.ContainsFunc(grants.Grants, func(g grant.Grant) bool { return strings.HasPrefix(g.Target, "http://") }) {
		spec.Log.Warn().Msg("The tls block does not apply to http:// URLs, whose requests are not encrypted")
	}

	settings := network.Settings{Grants: grants, Auth: spec.Auth, TLS: spec.TLS, Logins: map[string]*security.Auth{}, Intercept: p.group.host.InterceptHTTP}
	arena := event.NewArena()
	options := arena.Object()
	for name, value := range spec.Options.All() {
		i := slices.IndexFunc(spec.Schema.Options, func(o abi.Option) bool { return o.Name == name })
		switch option := spec.Schema.Options[i]; {
		case !spec.IsWritten(name):
		case holdsSecret(option.Type):
			settings.Secrets = append(settings.Secrets, texts(value)...)
		case option.Grant == abi.GrantHTTP:
			if value, err = takeLogins(arena, value, settings.Logins); err != nil {
				return &OptionError{Option: name, Err: err}
			}
		}
		options = arena.Put(options, name, value)
	}
	spec.Options = options
	p.connections.network, err = network.New(settings)
	return err
}

// takeLogins returns a URL, or a list of them, less the credentials that it adds to logins.
func takeLogins(arena *event.Arena, urls event.Value, logins map[string]*security.Auth) (event.Value, error) {
	if urls.IsContainer() {
		list := arena.Array()
		for _, item := range urls.All() {
			stripped, err := takeLogins(arena, item, logins)
			if err != nil {
				return urls, err
			}
			list = arena.Append(list, stripped)
		}
		return list, nil
	}
	u, err := grant.SplitURL(urls.Text())
	if err != nil {
		return urls, err
	}
	if u.User != nil {
		login := &security.Auth{User: u.User.Username()}
		login.Password, _ = u.User.Password()
		if err := login.Validate(); err != nil {
			return urls, errors.New("the credentials in it need a user, without a colon")
		}
		if other := logins[u.Origin]; other != nil && (other.User != login.User || other.Password != login.Password) {
			return urls, errors.New("it gives " + u.Origin + " two different credentials")
		}
		logins[u.Origin] = login
	}
	return event.String(u.WithoutUser()), nil
}
