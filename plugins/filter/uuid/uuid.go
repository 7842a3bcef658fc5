// Package uuid is the filter that gives each event a random identifier.
package uuid

import (
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/randomid"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Target    sdk.Field `option:"target,required" help:"The field that gets the UUID."`
	Overwrite bool      `option:"overwrite" default:"false" help:"Whether to replace a value that is there."`
	ECS       string    `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "uuid", Version: "1.0.0", Threadsafe: true,
		Summary:     "Gives each event a random UUID.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	existing := s.Read(o.Target)
	var id []byte
	return sdk.EachEvent(func(e sdk.Event) {
		if o.Overwrite || !e.Get(existing).Exists() {
			id = randomid.AppendUUID(id[:0])
			e.Set(o.Target, sdk.Text(id))
		}
	}), nil
}
