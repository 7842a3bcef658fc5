// Package cidr is the filter that tells whether addresses are in networks.
package cidr

import (
	"errors"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	"github.com/wasmpipe/wasmpipe/plugins/internal/watched"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Address      []sdk.Template `option:"address" help:"The addresses to check, such as %{clientip}."`
	AddressField sdk.Field      `option:"address_field" help:"In place of address, a field that holds one or an array of them."`
	Network      []sdk.Template `option:"network" help:"The networks, such as 192.0.2.0/24. An entry may hold several, with commas, and %{field}."`
	Path         string         `option:"network_path" grant:"file_read" help:"In place of network, a file of them."`
	Separator    string         `option:"separator" default:"\n" help:"The text between networks in that file, besides line ends. A # starts a comment."`
	Interval     float64        `option:"refresh_interval" default:"1" help:"Seconds between looks at whether the file has changed, or 0 for none."`
	ECS          string         `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "cidr", Version: "1.0.0", Threadsafe: true,
		Summary:     "Applies add_tag and the like to events with an address in some networks.",
		Features:    []string{abi.ServiceFileStat, abi.ServiceTextDecode},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	addresses, eventNetworks []sdk.Column
	networks                 networks
	file                     *watched.File
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	switch {
	case len(o.Address) > 0 && o.AddressField.IsSet():
		return nil, errors.New("give address or address_field, not both")
	case len(o.Network) > 0 && o.Path != "":
		return nil, errors.New("give network or network_path, not both")
	}
	f := new(filter)
	if o.AddressField.IsSet() {
		f.addresses = append(f.addresses, s.Read(o.AddressField))
	}
	for _, address := range o.Address {
		f.addresses = append(f.addresses, s.Read(address))
	}
	for _, network := range o.Network {
		if network.IsConstant() {
			f.networks.addAll(network.String(), ",")
		} else {
			f.eventNetworks = append(f.eventNetworks, s.Read(network))
		}
	}
	if o.Path != "" {
		f.file, err = watched.Open(o.Path, o.Interval, watched.Content{Load: func(data []byte) error {
			text, err := sdk.DecodeText("utf-8", data)
			// An empty file is likely to be in the middle of being written.
			if err == nil && len(text) > 0 {
				f.networks = networks{}
				for line := range strings.FieldsFuncSeq(values.View(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
					if o.Separator != "#" {
						line, _, _ = strings.Cut(line, "#")
					}
					f.networks.addAll(line, o.Separator)
				}
			}
			return err
		}})
	}
	return f.run, err
}

func (f *filter) run(b *sdk.Batch) {
	f.file.Refresh()
	for i := range b.Len() {
		if e := b.Event(i); !slices.ContainsFunc(f.addresses, func(c sdk.Column) bool { return f.holdsAny(e, e.Get(c)) }) {
			e.Unmatched()
		}
	}
}

func (f *filter) holdsAny(e sdk.Event, addresses sdk.Value) bool {
	for item := range addresses.Items() {
		if f.holds(e, item) {
			return true
		}
	}
	return f.holds(e, addresses)
}

func (f *filter) holds(e sdk.Event, v sdk.Value) bool {
	if v.Kind != sdk.String {
		return false
	}
	address, ok := parsePrefix(values.View(v.Data))
	if !ok || f.networks.holds(address) {
		return ok
	}
	for _, column := range f.eventNetworks {
		for text := range strings.SplitSeq(values.View(e.Get(column).Data), ",") {
			if network, ok := parsePrefix(text); ok && network.Bits() <= address.Bits() && network.Contains(address.Addr()) {
				return true
			}
		}
	}
	return false
}
