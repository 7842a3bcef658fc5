package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// connect gives a plugin with a network grant its client, and takes the
// credentials out of the URLs that its guest will see.
func (p *Plugin) connect() (err error) {
	spec, grants := &p.spec, p.services.Grants
	hasKafka := grants.Has(abi.GrantKafka)
	if hasKafka {
		if err := p.connectKafka(); err != nil {
			return err
		}
	}
	switch hasHTTP, hasTCP := grants.Has(abi.GrantHTTP), grants.Has(abi.GrantTCP); {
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

	settings := network.Settings{Grants: grants, Auth: spec.Auth, TLS: spec.TLS, Logins: map[string]*security.Auth{}}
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
				return &OptionError{name, err}
			}
		}
		options = arena.Put(options, name, value)
	}
	spec.Options = options
	p.services.Network, err = network.New(settings)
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
