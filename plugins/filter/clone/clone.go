// Package clone is the filter that copies events.
package clone

import (
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Clones []string     `option:"clones,required" help:"One copy is made for each name, which becomes its type."`
	ECS    logstash.ECS `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, a copy gets its name as a tag instead."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "clone", Version: "1.0.0", Threadsafe: true,
		Summary:     "Adds copies of each event, which differ in their type.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(_ *sdk.Setup, o *options) (sdk.Filter, error) {
	typeField, err := sdk.NewField("type")
	return sdk.EachEvent(func(e sdk.Event) {
		for _, name := range o.Clones {
			if o.ECS.IsOn() {
				e.Clone().Tag(name)
			} else {
				e.Clone().SetString(typeField, name)
			}
		}
		e.Unmatched()
	}), err
}
