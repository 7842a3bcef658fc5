// Package sample is the filter that keeps a share of the events.
package sample

import (
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Rate float64 `option:"rate,required" help:"The share to keep, from 0 to 1. Above 1 it means one in so many, so 0.1 and 10 are the same."`
	Key  string  `option:"key" help:"A field, or text with %{field}. Events with the same value are all kept or all dropped, in every process."`
	ECS  string  `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "sample", Version: "1.0.0", Threadsafe: true,
		Summary:     "Keeps a share of the events, and drops the rest.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	share := o.Rate
	if share < 0 {
		return nil, errors.New("rate must be 0 or more")
	} else if share > 1 {
		share = 1 / share
	}
	var key sdk.Column
	if o.Key != "" {
		source, err := sourceOf(o.Key)
		if err != nil {
			return nil, errors.New("key: " + err.Error())
		}
		key = s.Read(source)
	}
	return sdk.EachEvent(func(e sdk.Event) {
		var lot float64
		if o.Key != "" && e.Get(key).Exists() {
			lot = lotOf(values.Text(e.Get(key)))
		} else {
			lot = rand.Float64()
		}
		if lot >= share {
			e.Drop()
		}
	}), nil
}

func sourceOf(key string) (sdk.Source, error) {
	if strings.Contains(key, "%{") {
		return sdk.NewTemplate(key, sdk.ForName)
	}
	return sdk.NewField(key)
}

// lotOf spreads keys evenly over [0, 1). It must never change, or an upgrade would keep other keys.
func lotOf(key []byte) float64 {
	hash := fnv.New64a()
	hash.Write(key)
	// FNV alone barely moves its high bits for keys that differ at the end.
	return float64(rand.NewPCG(hash.Sum64(), hash.Sum64()).Uint64()>>11) / (1 << 53)
}
