package codec

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// chainOf reads "name{options} | name".
func chainOf(t testing.TB, text string) *Decoding {
	t.Helper()
	var chain []Spec
	for part := range strings.SplitSeq(text, " | ") {
		name, options, hasOptions := strings.Cut(part, "{")
		if !hasOptions {
			options = "}"
		}
		chain = append(chain, spec(t, name, "{"+options))
	}
	d, err := NewDecoding(chain, zerolog.Nop(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func withoutOffsets(records []string) (texts []string) {
	for _, r := range records {
		texts = append(texts, strings.TrimLeft(r, "0123456789")[1:])
	}
	return texts
}

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

const (
	indented = `multiline{"pattern":"^\\s","what":"previous"}`
	headed   = `csv{"autodetect_column_names":true}`
	at       = "2026-01-02T03:04:05.5Z "
	fromOut  = `"@timestamp":"2026-01-02T03:04:05.5Z","stream":"stdout"`
	fromErr  = `"@timestamp":"2026-01-02T03:04:05.5Z","stream":"stderr"`
)

var people = []string{`{"name":"Zoë","note":"a,b;c"}`, `{"name":"Al","note":""}`}

var chainCases = []struct {
	chain, input string
	want         []string
}{
	{indented, "E1\n a\nE2\r\n b\r\nE3", []string{`{"message":"E1\n a","tags":["multiline"]}`, `{"message":"E2\n b","tags":["multiline"]}`, "E3"}},
	{`multiline{"pattern":"\\\\$","what":"next","multiline_tag":""}`, "a\\\nb\nc\nd\\\n", []string{"a\\\nb", "c", "d\\"}},
	{`multiline{"pattern":"^%{YEAR}","what":"previous","negate":true,"multiline_tag":""}`, "x\n2026 a\n\ny\n2026 b\n", []string{"x", "2026 a\n\ny", "2026 b"}},
	{`multiline{"pattern":"^ ","what":"previous","max_lines":1}`, "a\n b\n c\n", []string{`{"message":"a\n b","tags":["multiline","multiline_codec_max_lines_reached"]}`, " c"}},
	{`multiline{"pattern":"^ ","what":"previous","max_bytes":3}`, "abc\n d\n", []string{`{"message":"abc","tags":["multiline_codec_max_bytes_reached"]}`, " d"}},
	{`multiline{"pattern":"^ ","what":"previous","max_event_bytes":3}`, "a\n bcde\nf\n", []string{`{"message":"a\n bc","tags":["multiline","_truncated"]}`, "f"}},
	{indented + " | json", "{\"a\":\n 1}\nno\n", []string{`{"tags":["multiline"],"a":1}`, "no"}},

	{"json", "{\n \"a\": \"}\\\"{\",\n \"b\": [{}]\n}{\"c\":1}\n", []string{"{\n \"a\": \"}\\\"{\",\n \"b\": [{}]\n}", `{"c":1}`}},
	{"json", "\ufeff[\r\n {\"a\":1},\r\n 5, \"x,]\", [1,2], {\"b\":\"\xff\"}\r\n]\r\n[]", []string{`{"a":1}`, "5", `"x,]"`, "[1,2]", `{"b":"�"}`}},
	{"json", "[INFO] it's {up\n{\"a\":1\n{\"b\":\"cut\n{\"c\":2}\n{\"d\"", []string{"[INFO] it's {up", `{"a":1`, `{"b":"cut`, `{"c":2}`, `{"d"`}},
	{"json", "{\"a\":1,\n{\"b\":[1,{}]}\n", []string{`{"a":1,`, `{"b":[1,{}]}`}},
	{`json{"max_event_bytes":8}`, strings.Repeat("\x80", 12) + "tail\n", []string{`{"message":"` + strings.Repeat("\ufffd", 8) + `","tags":["_truncated"]}`}},
	{`json{"max_event_bytes":2}`, "€a\n", []string{`{"message":"","tags":["_truncated"]}`}},
	{`json{"max_event_bytes":8}`, `[{"a":1},{"long":"é"},{"b":2}]`, []string{`{"a":1}`, `{"message":"{\"long\":","tags":["_truncated"]}`, `{"b":2}`}},
	{"json", inUTF16("[{\"a\":\n\"é\"},\n{\"b\":2}]\n"), []string{"{\"a\":\n\"é\"}", `{"b":2}`}},

	{"csv", "7,\"up\ndown, \"\"x\"\"\",ok\n", []string{`{"column1":"7","column2":"up\ndown, \"x\"","column3":"ok"}`}},
	{"csv", "5\" nail,a;b;c\n\"open,\nrest\n", []string{`{"column1":"5\" nail","column2":"a;b;c"}`, `{"message":"\"open,","tags":["_csvparsefailure"]}`, `{"column1":"rest"}`}},
	{headed, "# exported, at noon\n# by cron\nname, note\nZoë, \"a,b;c\"\nAl,\n", people},
	{`csv{"autodetect_column_names":true,"skip_lines":3}`, "Staff,2026\n\nAs of;today\nname;note\nZoë;\"a,b;c\"\nAl;\n", people},
	{`csv{"autodetect_column_names":true,"skip_lines":0}`, "text\nhello, world\n", []string{`{"text":"hello","column2":" world"}`}},
	{headed, ",price\nnail,2\n", []string{`{"column1":"nail","price":"2"}`}},
	{headed, "id,id_3,id\n1,2,3\n", []string{`{"id":"1","id_3":"2","id_3_3":"3"}`}},
	{headed, "name,note\nZoë,\"a,b;c\"\nAl,\n", people},
	{headed, "\ufeffname;note\r\n\r\nZoë;\"a,b;c\"\r\n;\r\nName;Note\r\nAl;", people},
	{headed, "sep=|\nname|note\nZoë|a,b;c\nAl|\n", people},
	{headed, "Staff list,\n,\nname,note\nZoë,\"a,b;c\"\nAl,\n", people},
	{headed, inUTF16("Staff\n\nname\tnote\nZoë\ta,b;c\nAl\t\n"), people},
	{headed, "name\nAl\nname\n", []string{`{"name":"Al"}`, `{"name":"name"}`}},
	{headed, "a,a,,b\n1,2,3,4,5\n", []string{`{"a":"1","a_2":"2","column3":"3","b":"4","column5":"5"}`}},
	{`csv{"columns":["name","note"]}`, "name;note\nZoë;\"a,b;c\"\nAl;\n", people},
	{`csv{"columns":["n","f","b"],"convert":{"n":"integer","f":"float","b":"boolean"},"skip_empty_columns":true,"autogenerate_column_names":false,"target":"[x][y]"}`,
		"18446744073709551557,2.50,TRUE,more\nx,,\n", []string{`{"x":{"y":{"n":18446744073709551557,"f":2.5,"b":true}}}`, `{"x":{"y":{"n":"x"}}}`}},

	{headed, "#Software: x\n#Fields: date time\n2025-03-04 09:10:11\n", []string{`{"date":"2025-03-04","time":"09:10:11"}`}},
	{headed, "#Version: 1.0\r\n#Time Format: Local\r\n#Fields: a  b \r\n1 x,y;z\r\n#Date: now\r\n#Fields: b c a\r\n2 \"p q\" -\r\n", []string{
		`{"a":"1","b":"x,y;z"}`, `{"b":"2","c":"p q","a":"-"}`}},
	{headed, "#Version: 1.0\n#Fields: name note\nZoë\ta,b;c\nAl\t\n", people},
	{headed, inUTF16("name,note\n#Software: x\n#Log-type: y\n#Fields: name,note\nZoë,\"a,b;c\"\nAl,\n"), people},
	{headed, "#separator \\x09\n#path\tconn\n#fields\tname\tnote\n#types\tstring\tstring\nZoë\ta,b;c\nAl\t\n#close\tnow\n", people},
	{headed, "#Fields: a b\n1 \"x\n2 y\n", []string{`{"message":"1 \"x","tags":["_csvparsefailure"]}`, `{"a":"2","b":"y"}`}},
	{headed, "#id,note\n#1,Date: x\n#Note: 2,y\n", []string{`{"#id":"#1","note":"Date: x"}`, `{"#id":"#Note: 2","note":"y"}`}},

	{"json", "{\"n\":1}\x00{\"cut\":\"x" + nuls(30) + "{\"n\":2}\n" + nuls(30), []string{`{"n":1}`, `{"cut":"x`, `{"n":2}`}},
	{headed, "name,note\n" + nuls(30) + "Zoë,\"a,b;c\"\nAl," + nuls(30), people},

	{"cri", at + "stdout P caf\xC3\n" + at + "stderr P \xF0\x9F\n" + at + "stdout F \xA9\n" + at + "stderr P \x98\n" + at + "stderr F \x80\n", []string{
		`{"message":"café",` + fromOut + "}", `{"message":"😀",` + fromErr + "}"}},
	{"cri", at + "stdout F a\xFF\nodd\xC3\n" + at + "stdout P \xC3\n", []string{
		`{"message":"a�",` + fromOut + "}", `{"message":"odd�","tags":["_criparsefailure"]}`, `{"message":"�",` + fromOut + "}"}},
	{"cri", at + "stdout P ab\n" + at + "stderr F oh\n" + at + "stdout F c\nodd\n" + at + "stdout F\n" + at + "stderr P end\n", []string{
		`{"message":"oh",` + fromErr + "}", `{"message":"abc",` + fromOut + "}", `{"message":"odd","tags":["_criparsefailure"]}`,
		`{"message":"",` + fromOut + "}", `{"message":"end",` + fromErr + "}"}},
	{"cri | " + indented, at + "stderr F E\n" + at + "stdout F a\n" + at + "stderr P  at\n" + at + "stdout F b\n" + at + "stderr F  x\n", []string{
		`{"message":"a",` + fromOut + "}", `{"message":"b",` + fromOut + "}", `{"message":"E\n at x",` + fromErr + `,"tags":["multiline"]}`}},
	{"cri | json_lines", at + "stdout P {\"a\"\n" + at + "stdout F :1}\n" + at + "stdout F no\n", []string{
		"{" + fromOut + `,"a":1}`, `{"message":"no",` + fromOut + `,"tags":["_jsonparsefailure"]}`}},
	{`cri{"max_event_bytes":40}`, strings.Repeat(at+"stdout P 1234567\n", 9) + at + "stdout F\n", []string{
		`{"message":"` + strings.Repeat("1234567", 6)[:40] + `",` + fromOut + `,"tags":["_truncated"]}`}},

	{"cri", at + "stdout F a" + nuls(8) + "b" + nuls(9) + "\n" + at + "stderr F " + nuls(8) + strings.Repeat("c", 99) + nuls(8) + "d", []string{
		`{"message":"a` + escapedNULs(8) + "b" + escapedNULs(9) + `",` + fromOut + "}",
		`{"message":"` + escapedNULs(8) + strings.Repeat("c", 99) + escapedNULs(8) + `d",` + fromErr + "}"}},
	{"container", at + "stdout P a" + nuls(8) + "\n" + at + "stdout F " + nuls(8) + "b\r\n" + byDocker("stderr", "c"+escapedNULs(8)+`d\n`), []string{
		`{"message":"a` + escapedNULs(16) + `b",` + fromOut + "}", `{"message":"c` + escapedNULs(8) + `d",` + fromErr + "}"}},
	{"cri", nuls(30) + at + "stdout F torn" + nuls(30) + at + "stderr F a" + nuls(8) + "b\n" + at + "stdout F end" + nuls(30), []string{
		`{"message":"torn",` + fromOut + "}", `{"message":"a` + escapedNULs(8) + `b",` + fromErr + "}", `{"message":"end",` + fromOut + "}"}},

	{"docker", byDocker("stdout", `a\u003cb`) + byDocker("stderr", `oh\r\n`) + byDocker("stdout", `\"c\"\n`) + byDocker("stdout", `\n`) + byDocker("stderr", "end\xFF"), []string{
		`{"message":"oh",` + fromErr + "}", `{"message":"a<b\"c\"",` + fromOut + "}", `{"message":"",` + fromOut + "}", `{"message":"end�",` + fromErr + "}"}},
	{"docker", "odd\n\n" + `{"log":1,"stream":"stdout","time":"2026-01-02T03:04:05Z"}` + "\n" + `{"log":"a"}` + "\n" + `{"stream":"stdout","time":"2026-01-02T03:04:05.5Z"}` + "\n" + byDocker("stdout", `b\n`), []string{
		`{"message":"odd","tags":["_dockerparsefailure"]}`,
		`{"message":"{\"log\":1,\"stream\":\"stdout\",\"time\":\"2026-01-02T03:04:05Z\"}","tags":["_dockerparsefailure"]}`,
		`{"message":"{\"log\":\"a\"}","tags":["_dockerparsefailure"]}`, `{"message":"b",` + fromOut + "}"}},
	{`docker{"max_event_bytes":12}`, byDocker("stdout", `abcdefgh\n`), []string{`{"message":"{\"log\":\"abcd","tags":["_truncated"]}`}},
	{"docker | " + indented, byDocker("stderr", `E\n`) + byDocker("stdout", `a\n`) + byDocker("stderr", " at") + byDocker("stdout", `b\n`) + byDocker("stderr", ` x\n`), []string{
		`{"message":"a",` + fromOut + "}", `{"message":"b",` + fromOut + "}", `{"message":"E\n at x",` + fromErr + `,"tags":["multiline"]}`}},
	{"docker | json_lines", byDocker("stdout", `{\"a\"`) + byDocker("stdout", `:1}\n`), []string{"{" + fromOut + `,"a":1}`}},
	{`docker{"keep_attrs":true} | json`, byDocker("stdout", `{\"a\"`) + byDocker("stdout", `:1}\n`) + byDocker("stderr", `no\n`), []string{
		"{" + fromOut + `,"attrs":{"tag":"web"},"a":1}`, `{"message":"no",` + fromErr + `,"attrs":{"tag":"web"},"tags":["_jsonparsefailure"]}`}},
	{"container", byDocker("stdout", `a\n`) + at + "stderr F b\n{\nodd\n", []string{
		`{"message":"a",` + fromOut + "}", `{"message":"b",` + fromErr + "}", `{"message":"{","tags":["_dockerparsefailure"]}`, `{"message":"odd","tags":["_criparsefailure"]}`}},
}

// byDocker returns a line of Docker's log, given its text as JSON spells it.
func byDocker(stream, text string) string {
	return `{"log":"` + text + `","stream":"` + stream + `","attrs":{"tag":"web"},"time":"2026-01-02T03:04:05.5Z"}` + "\n"
}

func TestChainsGiveTheSameHoweverTheTextArrives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range chainCases {
		for _, most := range []int{1, 3, 17, 1000} {
			got := withoutOffsets(decode(t, chainOf(t, c.chain), c.input, func() int { return 1 + random.IntN(most) }))
			if !slices.Equal(got, c.want) {
				t.Errorf("%s on %q in reads of up to %d:\n got %q\nwant %q", c.chain, c.input, most, got, c.want)
				break
			}
		}
	}
}

func TestChainsResumeFromAnyByte(t *testing.T) {
	for _, c := range chainCases {
		for stop := range len(c.input) {
			d, got := chainOf(t, c.chain), &collector{t: t}
			first, second := d.NewDecoder(&record.Source{}, got.emit), d.NewDecoder(&record.Source{}, got.emit)
			err := first.Decode([]byte(c.input[:stop]))
			second.Resume([]byte(c.input[:3]), first.Consumed())
			if state := first.State(); err == nil && state != nil {
				err = second.Restore(state)
			}
			if err != nil || second.Decode([]byte(c.input[first.Consumed():])) != nil || second.Finish() != nil {
				t.Fatal(err)
			}
			if texts := withoutOffsets(got.records); !slices.Equal(texts, c.want) {
				t.Errorf("%s on %q, stopped after %d bytes:\n got %q\nwant %q", c.chain, c.input, stop, texts, c.want)
				break
			}
		}
	}
}

func TestCSVLimits(t *testing.T) {
	read := func(text string) []string {
		return withoutOffsets(decode(t, chainOf(t, "csv"), text, func() int { return 4096 }))
	}
	got := read("\"stray\n" + strings.Repeat("a,b\n", maxRowLines) + "\"x\ny\"\n")
	if len(got) != maxRowLines+2 || !strings.Contains(got[0], tagCSVFailure) || got[len(got)-1] != `{"column1":"x\ny"}` {
		t.Errorf("a stray quote left %d events, from %.99s to %.99s", len(got), got[0], got[len(got)-1])
	}
	got = read(strings.Repeat(",", maxCells) + "x\nok\n")
	if len(got) != 2 || !strings.Contains(got[0], tagCSVFailure) {
		t.Errorf("a row past the limit gave %.99q", got)
	}
}

func TestMultilineFlushesOnlyOnceIdle(t *testing.T) {
	got := &collector{t: t}
	decoder := chainOf(t, indented).NewDecoder(&record.Source{}, got.emit)
	if err := decoder.Decode([]byte("E1\n a\nhalf")); err != nil {
		t.Fatal(err)
	}
	due, ok := decoder.FlushAt()
	if err := decoder.FlushIdle(due.Add(-time.Millisecond)); !ok || err != nil || len(got.records) != 0 || decoder.Consumed() != 0 {
		t.Fatalf("before it is due: %v, %v, %q", ok, err, got.records)
	}
	if err := decoder.FlushIdle(due); err != nil || len(got.records) != 1 || decoder.Consumed() != 6 {
		t.Fatalf("once it is due: %v, %q, consumed %d", err, got.records, decoder.Consumed())
	}
}

func TestAPartialCRILineIsFlushedOnceIdle(t *testing.T) {
	for _, chain := range []string{"cri", "cri | " + indented} {
		got := &collector{t: t}
		decoder := chainOf(t, chain).NewDecoder(&record.Source{}, got.emit)
		const input = at + "stdout P last\n"
		if err := decoder.Decode([]byte(input)); err != nil {
			t.Fatal(err)
		}
		due, ok := decoder.FlushAt()
		if err := decoder.FlushIdle(due.Add(-time.Millisecond)); !ok || err != nil || len(got.records) != 0 {
			t.Fatalf("%s, before it is due: %v, %v, %q", chain, ok, err, got.records)
		}
		for ; ok; due, ok = decoder.FlushAt() {
			if err := decoder.FlushIdle(due); err != nil {
				t.Fatal(err)
			}
		}
		if want := []string{`0={"message":"last",` + fromOut + "}"}; !slices.Equal(got.records, want) || decoder.Consumed() != int64(len(input)) {
			t.Errorf("%s: got %q, consumed %d", chain, got.records, decoder.Consumed())
		}
	}
}

func FuzzChains(f *testing.F) {
	for i, c := range chainCases {
		f.Add(uint8(i), c.input)
	}
	f.Fuzz(func(t *testing.T, pick uint8, input string) {
		chain := chainCases[int(pick)%len(chainCases)].chain
		whole := decode(t, chainOf(t, chain), input, func() int { return len(input) })
		if bytewise := decode(t, chainOf(t, chain), input, func() int { return 1 }); !slices.Equal(whole, bytewise) {
			t.Fatalf("%s: whole %q, byte by byte %q", chain, whole, bytewise)
		}
		for _, text := range withoutOffsets(whole) {
			if strings.HasPrefix(chain, "c") && !json.Valid([]byte(text)) {
				t.Fatalf("%s built %q", chain, text)
			}
		}
	})
}
