// Package geoip is the filter that looks up IP addresses in a MaxMind database.
package geoip

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source       sdk.Field    `option:"source,required" help:"The field with the address, or with an array that starts with it."`
	Database     string       `option:"database,required" grant:"file_read" help:"A City, Country, ASN, ISP, Domain, Enterprise or Anonymous IP database in MaxMind's format."`
	Target       sdk.Field    `option:"target" help:"Where the results go. By default geoip; with ECS, the object whose ip is the source."`
	Fields       []string     `option:"fields" help:"Which results to set, by their classic names. By default, the usual ones for the database."`
	TagOnFailure []string     `option:"tag_on_failure" default:"[\"_geoip_lookup_failure\"]" help:"Tags for an event without an address that the database knows."`
	ECS          logstash.ECS `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, results have the names of the Elastic Common Schema."`
	DefaultType  string       `option:"default_database_type" choices:"City,ASN" help:"In a Logstash file without database, which one to use. Otherwise it has no effect."`
	CacheSize    int          `option:"cache_size" help:"Accepted for Logstash's sake. The host remembers up to 32,768 networks."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "geoip", Version: "1.0.0", Threadsafe: true, Shares: true,
		Summary:     "Adds the place or network of an IP address, from a MaxMind database.",
		Features:    []string{abi.ServiceMMDBLookup, abi.FeatureMerge},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	plan
	source  sdk.Column
	target  sdk.Field
	records sdk.Records

	events    []sdk.Event
	addresses [][]byte
	found     []sdk.Record
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	target, err := o.target()
	if err != nil {
		return nil, err
	}
	database, err := sdk.OpenDatabase(o.Database)
	if err != nil {
		return nil, errors.New("database: " + err.Error())
	}
	f := &filter{source: s.Read(o.Source), target: target}
	if f.plan, err = newPlan(database.Type, o.Fields, o.ECS.IsOn(), target); err != nil {
		return nil, err
	}
	f.records, err = database.Bind(f.shape)
	s.TagFailures(o.TagOnFailure...)
	return values.InParts(f.run), err
}

func (o *options) target() (sdk.Field, error) {
	switch parent, isIP := strings.CutSuffix(o.Source.String(), "[ip]"); {
	case o.Target.IsSet():
		return o.Target, nil
	case !o.ECS.IsOn():
		return sdk.NewField("geoip")
	case isIP && parent != "":
		return sdk.NewField(parent)
	}
	return sdk.Field{}, errors.New("with ecs_compatibility, set target unless source is the ip of an object, such as [client][ip]")
}

func (f *filter) run(b *sdk.Batch, from, to int) {
	f.events = f.events[:0]
	f.addresses = f.addresses[:0]
	for i := from; i < to; i++ {
		e := b.Event(i)
		address := values.First(e.Get(f.source))
		if address.Kind != sdk.String || len(address.Data) == 0 {
			e.Fail("the source holds no address")
			continue
		}
		f.events = append(f.events, e)
		f.addresses = append(f.addresses, address.Data)
	}
	f.found = f.records.Lookup(f.found[:0], f.addresses)
	for i, e := range f.events {
		f.apply(e, f.addresses[i], &f.found[i])
	}
}

func (f *filter) apply(e sdk.Event, address []byte, record *sdk.Record) {
	results, isKnown := f.resultsOf(record.Value)
	if !isKnown {
		// Logstash leaves an empty target.
		e.Merge(f.target, sdk.Value{})
		e.Fail("the database does not have the address")
		return
	}
	if len(f.unsetFlags.Data) > 0 {
		e.Merge(f.target, f.unsetFlags)
	}
	e.Merge(f.target, results)
	if f.ip.IsSet() {
		e.Set(f.ip, sdk.Text(spellAddress(address)))
	}
	if f.network.IsSet() {
		network := netip.PrefixFrom(parseAddress(address), record.Bits).Masked()
		e.SetString(f.network, spell(network.Addr())+"/"+strconv.Itoa(record.Bits))
	}
}
