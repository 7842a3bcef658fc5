// Package tld is the filter that takes a domain name apart.
package tld

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source sdk.Field `option:"source" default:"message" help:"The field with the domain name."`
	Target sdk.Field `option:"target" default:"tld" help:"The field to put the parts in."`
	ECS    string    `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "tld", Version: "1.0.0", Threadsafe: true,
		Summary:     "Takes a domain name apart, by the Public Suffix List.",
		Features:    []string{abi.ServiceDomainSuffix},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	source := s.Read(o.Source)
	var names [][]byte
	var built sdk.Builder
	return func(b *sdk.Batch) {
		names = names[:0]
		for i := range b.Len() {
			names = append(names, nameOf(b.Event(i).Get(source)))
		}
		for i, suffixLabels := range sdk.SuffixLabels(names) {
			built = built[:0]
			if appendParts(&built, values.View(names[i]), suffixLabels) {
				b.Event(i).Set(o.Target, sdk.Value{Kind: sdk.Object, Data: built})
			} else {
				b.Event(i).Unmatched()
			}
		}
	}, nil
}

// nameOf returns a name in lower case and without a final dot, or nil.
func nameOf(v sdk.Value) []byte {
	name := strings.TrimSuffix(strings.TrimSpace(values.View(v.Data)), ".")
	if v.Kind != sdk.String || strings.HasPrefix(name, ".") || strings.Contains(name, "://") {
		return nil
	}
	return sdk.TextOf(strings.ToLower(name)).Data
}

// appendParts reports false unless the name has a listed suffix, and a label before that.
func appendParts(b *sdk.Builder, name string, suffixLabels int) bool {
	dot := len(name)
	for i := 0; i < suffixLabels && dot > 0; i++ {
		dot = strings.LastIndexByte(name[:dot], '.')
	}
	if suffixLabels == 0 || dot <= 0 {
		return false
	}
	start := strings.LastIndexByte(name[:dot], '.') + 1
	hosts, subdomain := "", ""
	if start > 0 {
		hosts, subdomain = name[:start-1], name
	}
	for _, member := range [...][2]string{
		{"tld", name[dot+1:]}, {"sld", name[start:dot]}, {"trd", hosts},
		{"domain", name[start:]}, {"subdomain", subdomain}, {"top_level_domain", name[dot+1:]},
	} {
		b.String(member[0])
		if member[1] == "" {
			b.Null()
		} else {
			b.String(member[1])
		}
	}
	return start < dot
}
