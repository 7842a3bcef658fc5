package syslog

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

var now = time.Date(2031, 1, 1, 0, 2, 0, 0, time.UTC)

var messages = map[string]string{
	"<34>Dec 31 23:59:10 web su[12]: it failed":                  `{"message":"it failed","@timestamp":"2030-12-31T22:59:10.000Z","timestamp":"Dec 31 23:59:10","logsource":"web","program":"su","pid":"12","priority":34,"facility":4,"severity":2,"facility_label":"security/authorization","severity_label":"Critical"}`,
	"<13>Jan  1 00:00:01 postfix/smtpd: a: b":                    `{"message":"a: b","@timestamp":"2030-12-31T23:00:01.000Z","timestamp":"Jan  1 00:00:01","program":"postfix/smtpd",`,
	"<13>Jan 01 2030 10:00:00: fe80::1 just text":                `{"message":"just text","@timestamp":"2030-01-01T09:00:00.000Z","timestamp":"Jan 01 2030 10:00:00","logsource":"fe80::1","priority"`,
	"<13>Jan  1 00:00:01.25 h p: x":                              `{"message":"x","@timestamp":"2030-12-31T23:00:01.250Z",`,
	"<13>2030-05-06T07:08:09.123456+02:00 h p: x":                `{"message":"x","@timestamp":"2030-05-06T05:08:09.123456Z",`,
	"Jan  1 00:00:01 h p: no priority":                           `{"message":"no priority","@timestamp"`,
	"<191>app[1]: no header":                                     `{"message":"no header","program":"app","pid":"1","priority":191,`,
	"<14>1 - - - - - -":                                          `{"message":"","priority":14,`,
	"<14>1 2030-05-06T07:08:09Z h a 7 ID - \ufeffhé":             `{"message":"hé","@timestamp":"2030-05-06T07:08:09.000Z","timestamp":"2030-05-06T07:08:09Z","logsource":"h","program":"a","pid":"7","msgid":"ID","priority"`,
	`<14>1 - - - - - [a@1 ip="1" k="\"\]\\\n" ip="2"][b] [text]`: `{"message":"[text]","structured_data":{"a@1":{"ip":["1","2"],"k":"\"]\\\\n"},"b":{}},`,
	`<14>1 - - - - - [broken="x] rest`:                           `{"message":"[broken=\"x] rest","priority":14,`,
	`<14>1 - - - - - [a k="1"][a k="2"]`:                         `{"message":"","structured_data":{"a":{"k":["1","2"]}},`,
	"<13>Jan  1 00:00:01 2030 2001:db8:: p: x":                   `{"message":"x","@timestamp":"2029-12-31T23:00:01.000Z","timestamp":"Jan  1 00:00:01 2030","logsource":"2001:db8::","program":"p",`,
	"<13>Jan  1 00:00:01 4711 p: x":                              `{"message":"x","@timestamp":"2030-12-31T23:00:01.000Z","timestamp":"Jan  1 00:00:01","logsource":"4711",`,
	"<192>too high":                                              `{"message":"<192>too high","priority":13,"facility":1,"severity":5,"facility_label":"user-level","severity_label":"Notice","tags":["_grokparsefailure_sysloginput"]}`,
	"<14>1 yesterday h a - - - x":                                `{"message":"<14>1 yesterday h a - - - x","priority":14,`,
}

func TestMessages(t *testing.T) {
	parser := NewParser(time.FixedZone("", 3600))
	for text, want := range messages {
		if got := string(parser.AppendJSON(nil, text, false, now)); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestFramingsMix(t *testing.T) {
	const stream = "6 <1>a\nb<2>c\n12 apples\n<3>d\x0015 <4>far too long<5>also too long\n9 <6>cut"
	want := []string{"<1>a\nb/6", "<2>c/4", "12 apples/9", "<3>d/4", "<4>far too/15", "<5>also to/16", "<6>cut/6"}
	for _, r := range []*bufio.Reader{bufio.NewReader(strings.NewReader(stream)), bufio.NewReader(iotest.OneByteReader(strings.NewReader(stream)))} {
		var got []string
		var err error
		for frames := NewFramer(r, 10); err == nil; {
			var start []byte
			var size int64
			start, size, err = frames.Next()
			got = append(got, fmt.Sprintf("%s/%d", start, size))
		}
		if !slices.Equal(got, want) || err.Error() != "unexpected EOF" {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func FuzzEveryFrameGivesAnObject(f *testing.F) {
	for text := range messages {
		f.Add(text)
	}
	for text := range deviceMessages {
		f.Add(text)
	}
	parser := NewParser(time.UTC)
	f.Fuzz(func(t *testing.T, stream string) {
		var err error
		for frames := NewFramer(bufio.NewReader(strings.NewReader(stream)), 200); err == nil; {
			var start []byte
			start, _, err = frames.Next()
			if got := parser.AppendJSON(nil, strings.ToValidUTF8(string(start), "?"), false, now); !json.Valid(got) {
				t.Fatalf("%q gave %s", start, got)
			}
		}
	})
}
