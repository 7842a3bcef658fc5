package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// ParseJSON parses each subject into target. Into the Root it merges an
// object's members, reading keys as references; any other value there is
// StatusUnassignable.
func ParseJSON(jobs *Jobs, target Field) []Status {
	r := newRequest()
	jobs.appendTo(r)
	target.appendTo(r)
	reply := mustCall(abi.ServiceJSONParse)
	return reply.statuses()
}

// DecodeText returns bytes in a charset, such as "windows-1252", as UTF-8. A byte order mark overrides the charset.
func DecodeText(charset string, data []byte) ([]byte, error) {
	r := newRequest()
	r.String(charset)
	r.Value(Value{Kind: abi.Bytes, Data: data})
	reply, err := callOwned(abi.ServiceTextDecode)
	return reply.next().Data, err
}

// ParseDocument parses "json", "yaml" or "csv", which gives an array of rows.
func ParseDocument(format string, text []byte) (Value, error) {
	r := newRequest()
	r.String(format)
	r.Value(Text(text))
	reply, err := callOwned(abi.ServiceDocumentParse)
	return reply.next(), err
}

// TimeParser reads times in any of a list of formats.
type TimeParser struct{ handle uint32 }

// NewTimeParser compiles Joda formats, ISO8601, UNIX, UNIX_MS, UNIX_US, UNIX_NS or TAI64N. Times
// are cut to milliseconds. The zone, for times that name none, is the host's if unset. Call it while configuring.
func NewTimeParser(formats []string, locale string, zone Template) (TimeParser, error) {
	return NewPreciseTimeParser(formats, locale, zone, 3)
}

// NewPreciseTimeParser is NewTimeParser for times that keep up to nine decimals of a second.
func NewPreciseTimeParser(formats []string, locale string, zone Template, decimals int) (TimeParser, error) {
	r := newRequest()
	appendStrings(r, formats)
	r.String(locale)
	if zone.IsConstant() {
		r.String(zone.String())
	} else {
		zone.appendTo(r)
	}
	r.Int(int64(decimals))
	reply, err := call(abi.ServiceTimeCompile)
	if err != nil {
		return TimeParser{}, err
	}
	return TimeParser{reply.handle()}, nil
}

// Parse reads each subject with the first format that fits, and sets target to the time in UTC.
func (p TimeParser) Parse(jobs *Jobs, target Field) []Status {
	r := newRequest()
	jobs.appendTo(r)
	target.appendTo(r)
	r.Handle(p.handle)
	reply := mustCall(abi.ServiceTimeParse)
	return reply.statuses()
}
