// Package xml is the filter that parses XML.
package xml

import (
	"errors"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source           sdk.Field          `option:"source,required" help:"The field with the document, or with an array of one."`
	Target           sdk.Field          `option:"target" help:"Where store_xml puts the document."`
	Store            bool               `option:"store_xml" default:"true" help:"Whether to store the whole document as objects."`
	XPath            sdk.Map[sdk.Field] `option:"xpath" help:"For each XPath 1.0 expression, the field that gets its results as strings."`
	ForceArray       bool               `option:"force_array" default:"true" help:"Whether a single element or result is in an array too."`
	ForceContent     bool               `option:"force_content" default:"false" help:"Whether the text of an element without attributes is under content too."`
	SuppressEmpty    bool               `option:"suppress_empty" default:"true" help:"Whether to leave out empty elements. Otherwise they are empty objects."`
	Namespaces       sdk.Map[string]    `option:"namespaces" help:"The namespace of each prefix in xpath. By default, prefixes are as in the document."`
	RemoveNamespaces bool               `option:"remove_namespaces" default:"false" help:"Whether xpath sees names without their prefixes."`
	ParseOptions     *string            `option:"parse_options" help:"libxml2's options, with commas. If it is set and lacks recover, as \"strict\" does, xpath takes no malformed document."`
	ECS              string             `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "xml", Version: "1.0.0", Threadsafe: true,
		Summary:     "Parses XML into fields, whole or by XPath.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	source   sdk.Column
	queries  []query
	recovers bool
	built    sdk.Builder
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	if o.Store && !o.Target.IsSet() {
		return nil, errors.New("set target, or set store_xml to false")
	}
	f := &filter{options: o, source: s.Read(o.Source), recovers: true}
	if o.ParseOptions != nil {
		if f.recovers, err = hasRecover(*o.ParseOptions); err != nil {
			return nil, err
		}
	}
	if f.queries, err = compileQueries(o); err != nil {
		return nil, err
	}
	s.TagFailures("_xmlparsefailure")
	return sdk.EachEvent(func(e sdk.Event) {
		if isMatched, err := f.apply(e); err != nil {
			e.Fail(err.Error())
		} else if !isMatched {
			e.Unmatched()
		}
	}), nil
}

func hasRecover(parseOptions string) (has bool, err error) {
	known := strings.Fields("strict recover noent dtdload dtdattr dtdvalid noerror nowarning pedantic noblanks sax1 xinclude " +
		"nonet nodict nsclean nocdata noxincnode compact old10 nobasefix huge biglines")
	for name := range strings.FieldsFuncSeq(parseOptions, func(c rune) bool { return c == ',' || c == '|' || c == ' ' }) {
		plain := strings.ToLower(strings.ReplaceAll(name, "_", ""))
		if !slices.Contains(known, plain) {
			return false, errors.New("parse_options: there is no option " + name)
		}
		has = has || plain == "recover"
	}
	return has, nil
}

func (f *filter) apply(e sdk.Event) (isMatched bool, err error) {
	text, err := textOf(e.Get(f.source))
	if err != nil || text == "" {
		return false, err
	}
	document, flaw := parse(text, strict)
	if flaw != nil && (!f.recovers || errors.Is(flaw, errLimit)) {
		return false, flaw
	}
	if flaw != nil && len(f.queries) > 0 {
		// What lies before the next flaw is still searched.
		if document, err = parse(text, lenient); errors.Is(err, errLimit) {
			return false, err
		}
	}
	for _, q := range f.queries {
		results, err := q.run(document, f.RemoveNamespaces)
		if err != nil {
			return false, err
		}
		f.setResults(e, q.target, results)
		isMatched = isMatched || len(results) > 0
	}
	if !f.Store {
		return isMatched, nil
	}
	if flaw == nil {
		f.built = f.built[:0]
		f.appendElement(document.rootElement())
		e.Set(f.Target, values.First(sdk.Value{Kind: sdk.Array, Data: f.built}))
	}
	return true, flaw
}

// textOf returns "" if there is nothing to parse.
func textOf(v sdk.Value) (string, error) {
	if v.Kind <= sdk.False {
		return "", nil
	}
	var others []byte
	if v.Kind == sdk.Array {
		v, others, _ = abi.Next(v.Data)
	}
	if v.Kind != sdk.String || len(others) > 0 {
		return "", errors.New("the source is not one string")
	}
	return strings.TrimSpace(strings.TrimPrefix(values.View(v.Data), "\uFEFF")), nil
}

func (f *filter) setResults(e sdk.Event, target sdk.Field, results []string) {
	if len(results) == 1 && !f.ForceArray {
		e.SetString(target, results[0])
	} else if len(results) > 0 {
		f.built = f.built[:0]
		for _, result := range results {
			f.built.String(result)
		}
		e.Set(target, sdk.Value{Kind: sdk.Array, Data: f.built})
	}
}
