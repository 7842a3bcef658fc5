// Package drop is the filter that discards events.
package drop

import (
	"errors"
	"math/rand/v2"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Percentage float64 `option:"percentage" default:"100" help:"The chance, from 0 to 100, that an event is dropped."`
	ECS        string  `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "drop", Version: "1.0.0", Threadsafe: true,
		Summary:     "Discards events, or a random share of them.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if o.Percentage < 0 || o.Percentage > 100 {
		return nil, errors.New("percentage must be from 0 to 100")
	}
	if o.Percentage == 100 {
		s.DropsAll()
		return func(b *sdk.Batch) { b.All().Drop() }, nil
	}
	return sdk.EachEvent(func(e sdk.Event) {
		if rand.Float64()*100 < o.Percentage {
			e.Drop()
		}
	}), nil
}
