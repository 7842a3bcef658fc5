package geoip

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// plan is how a record becomes fields.
type plan struct {
	// shape has two members: a value that every usable record has, and the results.
	shape sdk.Value
	// unsetFlags has false for each flag, since a record holds only those that are true.
	unsetFlags sdk.Value
	// ip and network are unset unless they are wanted.
	ip, network sdk.Field
}

func newPlan(databaseType string, fields []string, isECS bool, target sdk.Field) (p plan, err error) {
	i := slices.IndexFunc(kinds[:], func(k kind) bool { return strings.Contains(databaseType, k.mark) })
	if i < 0 {
		return p, errors.New("database: its type is " + strconv.Quote(databaseType) + ", which is not City, Country, ASN, ISP, Domain, Enterprise or Anonymous-IP")
	}
	k := kinds[i]
	wanted, err := k.choose(fields, isECS)
	var found, unset tree
	for _, r := range wanted {
		name := r.classic
		if isECS {
			name = r.ecs
		}
		switch {
		case name == "":
		case r.option == "ip":
			p.ip = fieldBeneath(target, name)
		case r.option == "network":
			p.network = fieldBeneath(target, name)
		case r.option == "location":
			found.put(name+".lat", k.path("location.latitude"))
			found.put(name+".lon", k.path("location.longitude"))
		case r.option == "region_iso_code":
			var parts sdk.Builder
			parts.Value(k.path("country.iso_code"))
			parts.String("-")
			parts.Value(k.path("subdivisions.-1.iso_code"))
			found.put(name, sdk.Value{Kind: sdk.Array, Data: parts})
		case strings.HasPrefix(r.path, "is_"):
			unset.put(name, sdk.Value{Kind: sdk.False})
			fallthrough
		default:
			found.put(name, k.path(r.path))
		}
	}
	var shape tree
	shape.put("usable", sdk.TextOf(""))
	if k.mark == "City" {
		// Logstash takes a city without coordinates for none.
		shape.put("usable", k.path("location.latitude"))
	}
	shape.put("results", found.value())
	p.shape = shape.value()
	p.unsetFlags = unset.value()
	return p, err
}

// resultsOf takes a record in the plan's shape, and reports whether it gives anything to set.
func (p *plan) resultsOf(record sdk.Value) (results sdk.Value, ok bool) {
	// The keys are known, so they are stepped over: a call costs a guest far more than arithmetic.
	const usableEnd, resultsEnd = abi.HeaderSize + len("usable"), abi.HeaderSize + len("results")
	if len(record.Data) < usableEnd || string(record.Data[abi.HeaderSize:usableEnd]) != "usable" {
		return results, false
	}
	if _, rest, _ := abi.Next(record.Data[usableEnd:]); len(rest) > 0 {
		return sdk.Value{Kind: sdk.Object, Data: rest[resultsEnd+abi.HeaderSize:]}, true
	}
	return results, p.ip.IsSet() || p.network.IsSet() || len(p.unsetFlags.Data) > 0
}

// choose returns those of the fields that this kind of database has.
func (k kind) choose(fields []string, isECS bool) (chosen []result, err error) {
	if len(fields) == 0 {
		fields = strings.Fields(k.usual)
		if k.mark == "City" && isECS {
			fields = append(fields, "region_iso_code")
		} else if k.mark == "City" {
			fields = append(fields, "region_code")
		}
	}
	offered := strings.Fields(k.usual + " " + k.others)
	for _, field := range fields {
		i := slices.IndexFunc(results[:], func(r result) bool { return strings.EqualFold(r.option, field) })
		if i < 0 {
			return nil, errors.New("fields: there is no " + strconv.Quote(field) + "; this database has " + strings.Join(offered, ", "))
		}
		if slices.Contains(offered, results[i].option) {
			chosen = append(chosen, results[i])
		}
	}
	return chosen, nil
}

func (k kind) path(dotted string) sdk.Value {
	if k.mark == "Enterprise" && !strings.Contains(dotted, ".") {
		dotted = "traits." + dotted
	}
	return sdk.RecordPath(strings.Split(dotted, ".")...)
}

func fieldBeneath(target sdk.Field, dotted string) sdk.Field {
	return reference.CompileBeneath(sdk.Field{}, reference.Bracketed(target.String())+"["+strings.ReplaceAll(dotted, ".", "][")+"]")
}

// tree builds an object from dotted names.
type tree struct {
	key     string
	leaf    sdk.Value
	members []*tree
}

func (t *tree) put(dotted string, leaf sdk.Value) {
	for key := range strings.SplitSeq(dotted, ".") {
		i := slices.IndexFunc(t.members, func(member *tree) bool { return member.key == key })
		if i < 0 {
			i = len(t.members)
			t.members = append(t.members, &tree{key: key})
		}
		t = t.members[i]
	}
	t.leaf = leaf
}

func (t *tree) value() sdk.Value {
	if t.leaf.Kind != sdk.Missing {
		return t.leaf
	}
	var b sdk.Builder
	for _, member := range t.members {
		b.String(member.key)
		b.Value(member.value())
	}
	return sdk.Value{Kind: sdk.Object, Data: b}
}
