package codec

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func spec(t testing.TB, name, options string) Spec {
	t.Helper()
	parsed, ok := event.NewArena().ParseJSON(options)
	if !ok {
		t.Fatalf("bad options %s", options)
	}
	return Spec{Name: name, Options: parsed}
}

func decoding(t testing.TB, name, options string) *Decoding {
	t.Helper()
	d, err := NewDecoding([]Spec{spec(t, name, options)}, zerolog.Nop(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// collector writes each record as "offset:text", with "offset=text" for JSON.
type collector struct {
	t       testing.TB
	records []string
}

func (c *collector) emit(chunk *record.Chunk) error {
	if len(chunk.Records) == 0 {
		c.t.Error("empty chunk")
	}
	var end uint32
	for _, r := range chunk.Records {
		text := chunk.Data[r.Start:r.End]
		if r.Start < end || !utf8.Valid(text) {
			c.t.Errorf("record %+v overlaps or is not UTF-8: %q", r, text)
		}
		end = r.End
		c.records = append(c.records, fmt.Sprintf("%d%c%s", r.Offset, ":="[r.Format], text))
	}
	return nil
}

// decode feeds input in reads of the sizes that next returns, through a buffer that it then spoils.
func decode(t testing.TB, d *Decoding, input string, next func() int) []string {
	t.Helper()
	c := &collector{t: t}
	decoder := d.NewDecoder(&record.Source{}, c.emit)
	for rest := input; rest != ""; {
		read := []byte(rest[:min(next(), len(rest))])
		if err := decoder.Decode(read); err != nil {
			t.Fatal(err)
		}
		clear(read)
		rest = rest[len(read):]
	}
	if err := decoder.Finish(); err != nil || decoder.Consumed() != int64(len(input)) {
		t.Fatalf("%q: consumed %d bytes, error %v", input, decoder.Consumed(), err)
	}
	return c.records
}

func nuls(count int) string { return strings.Repeat("\x00", count) }

func cut(offset int, message string) string {
	return fmt.Sprintf(`%d={"message":%s,"tags":["_truncated"]}`, offset, event.AppendQuoted(nil, message))
}

func TestDecodeInReadsOfEverySize(t *testing.T) {
	for _, test := range []struct {
		name, codec, options, input string
		want                        []string
	}{
		{"CRLF", "line", `{}`, "red\r\nblue\r\n", []string{"0:red", "5:blue"}},
		{"split character", "line", `{}`, "na\xC3\xAFve\n", []string{"0:naïve"}},
		{"bad byte", "line", `{}`, "ok\nleft\xFFright\nok", []string{"0:ok", "3:left�right", "14:ok"}},
		{"unfinished character", "line", `{}`, "a\xC3\nb\xE2\x82", []string{"0:a�", "3:b�"}},
		{"BOM", "json_lines", `{}`, "\xEF\xBB\xBF{\"n\":1}\n{\"n\":2}", []string{`3={"n":1}`, `11={"n":2}`}},
		{"BOM and bad byte", "line", `{}`, "\xEF\xBB\xBFa\xFF\n", []string{"3:a�"}},
		{"BOM alone", "line", `{}`, "\xEF\xBB\xBF", nil},
		{"half a BOM", "line", `{}`, "\xEF\xBB", []string{"0:�"}},
		{"BOM beats charset", "line", `{"charset":"latin1"}`, "\xEF\xBB\xBFé", []string{"3:é"}},
		{"UTF-16LE", "line", `{}`, "\xFF\xFEa\x00\r\x00\n\x00\x3D\xD8\x00\xDE", []string{"2:a", "8:😀"}},
		{"UTF-16BE", "line", `{}`, "\xFE\xFF\x00a\x00\n\x00b\x00", []string{"2:a", "6:b�"}},
		{"newline across UTF-16 units", "line", `{"charset":"UTF-16LE"}`, "\x05\x0A\x00\x01\n\x00", []string{"0:ਅĀ"}},
		{"windows-1252", "line", `{"charset":"CP1252"}`, "caf\xE9 \x80\nx", []string{"0:café €", "7:x"}},
		{"Shift_JIS", "line", `{"charset":"Shift_JIS"}`, "\x93\xFA\x96\x7B\nx", []string{"0:日本", "5:x"}},
		{"blank lines stay", "line", `{}`, "\n \r\n\n", []string{"0:", "1: ", "4:"}},
		{"blank JSON lines go", "json_lines", `{}`, "\n \t\r\n{}\n\n ", []string{"5={}"}},
		{"other delimiter", "line", `{"delimiter":"||"}`, "a|b\r||||c\n|||", []string{"0:a|b\r", "6:", "8:c\n", "12:|"}},
		{"NUL delimiter", "json_lines", `{"delimiter":"\u0000"}`, "{\n}\x00\n", []string{"0={\n}"}},
		{"NULs between lines", "json_lines", `{}`, "{}\n" + nuls(300) + "{}\n\x00{}\n" + nuls(9), []string{"0={}", "303={}", "307={}"}},
		{"NULs at the start", "line", `{}`, nuls(20) + "a\n", []string{"20:a"}},
		{"NULs after half a line", "line", `{}`, "ha" + nuls(8) + "next\nend" + nuls(8), []string{"0:ha", "10:next", "15:end"}},
		{"NULs in a message", "line", `{}`, "a\x00b" + nuls(7) + "\nc\x00", []string{"0:a\x00b" + nuls(7), "11:c\x00"}},
		{"NULs in UTF-16LE", "line", `{"charset":"UTF-16LE"}`, "a\x00" + nuls(16) + "\x00\x01\n\x00" + nuls(2) + "b\x00", []string{"0:a", "18:Ā", "24:b"}},
		{"NULs in UTF-16BE", "line", `{"charset":"UTF-16BE"}`, nuls(4) + "\x01\x00" + nuls(16) + "\x00b\x00\n", []string{"4:Ā", "22:b"}},
		{"NULs as delimiters", "line", `{"delimiter":"\u0000"}`, "a\x00\x00b", []string{"0:a", "2:", "3:b"}},
		{"long line", "line", `{"max_event_bytes":4}`, "a\n\"123456789012\nb\n", []string{"0:a", cut(2, `"123`), "16:b"}},
		{"exactly the limit", "line", `{"max_event_bytes":4}`, "1234\r\n12345", []string{"0:1234", cut(6, "1234")}},
		{"cut in a character", "json_lines", `{"max_event_bytes":4}`, "a😀😀😀\n", []string{cut(0, "a")}},
		{"cut UTF-16", "line", `{"max_event_bytes":2}`, "\xFF\xFEa\x00b\x00\n\x00a\x00b\x00c\x00", []string{"2:ab", cut(8, "ab")}},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := decoding(t, test.codec, test.options)
			for size := 1; size <= len(test.input); size++ {
				if got := decode(t, d, test.input, func() int { return size }); !slices.Equal(got, test.want) {
					t.Fatalf("reads of %d: got %q, want %q", size, got, test.want)
				}
			}
		})
	}
}

func TestStreamsShareNothingAndLinesDoNotWait(t *testing.T) {
	d, c := decoding(t, "line", `{}`), &collector{t: t}
	first, second := d.NewDecoder(&record.Source{}, c.emit), d.NewDecoder(&record.Source{}, c.emit)
	err := errors.Join(first.Decode([]byte("na\xC3")), second.Decode([]byte("\n")), first.Decode([]byte("\xAFve\nrest")))
	if want := []string{"0:", "0:naïve"}; err != nil || !slices.Equal(c.records, want) || first.Consumed() != 7 {
		t.Errorf("got %q, consumed %d, error %v", c.records, first.Consumed(), err)
	}
}

func TestResume(t *testing.T) {
	input, c := []byte("\xFF\xFEa\x00\n\x00b\x00\n\x00"), &collector{t: t}
	decoder := decoding(t, "line", `{}`).NewDecoder(&record.Source{}, c.emit)
	decoder.Resume(input[:3], 6)
	if err := decoder.Decode(input[6:]); err != nil || !slices.Equal(c.records, []string{"6:b"}) {
		t.Errorf("got %q, error %v", c.records, err)
	}
}

func TestValidLinesAreNotCopied(t *testing.T) {
	input, inPlace := []byte("één\r\ntwee\ndr"), false
	decoder := decoding(t, "line", `{}`).NewDecoder(&record.Source{}, func(c *record.Chunk) error {
		inPlace = &c.Data[0] == &input[0] && len(c.Records) == 2
		return nil
	})
	if err := decoder.Decode(input); err != nil || !inPlace {
		t.Errorf("in place: %v, error %v", inPlace, err)
	}
}

func TestLongLinesAreBoundedCountedAndLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	var truncated atomic.Int64
	d, err := NewDecoding([]Spec{spec(t, "json_lines", `{"max_event_bytes":1000}`)}, zerolog.New(&log), &truncated)
	if err != nil {
		t.Fatal(err)
	}
	var problems problem.List
	d.Problems = problems.For("main", "file", zerolog.New(&log))
	var last *event.Event
	arena := event.NewArena()
	decoder := d.NewDecoder(&record.Source{Origin: event.Origin{Path: "big.log"}}, func(c *record.Chunk) error {
		last = arena.NewJSON(string(c.Data), arena.Time(time.Time{}))
		return nil
	})
	read := bytes.Repeat([]byte("x"), 64<<10)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 3 {
		for range 500 {
			err = errors.Join(err, decoder.Decode(read))
		}
		err = errors.Join(err, decoder.Decode([]byte("\n")))
	}
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; err != nil || spent > 1<<20 {
		t.Errorf("allocated %d bytes, error %v", spent, err)
	}
	if !last.HasTag(event.TagTruncated) || len(last.Fields().Get("message").Text()) != 1000 {
		t.Errorf("got %s", last.AppendJSON(nil))
	}
	if truncated.Load() != 3 || problems.Losses()[0].Lost != 3 || strings.Count(log.String(), "big.log") != 1 {
		t.Errorf("counted %d, logged %s", truncated.Load(), &log)
	}
}

func TestBadSettings(t *testing.T) {
	line := func(options string) []Spec { return []Spec{spec(t, "line", options)} }
	for want, chain := range map[string][]Spec{
		`no codec "pretty"`:          {{Name: "pretty"}},
		`cannot follow "json"`:       {{Name: "json"}, {Name: "cri"}},
		"belong on the first":        {{Name: "cri"}, spec(t, "json", `{"charset":"latin1"}`)},
		`charset "klingon"`:          line(`{"charset":"klingon"}`),
		`charset "iso-2022-kr"`:      line(`{"charset":"iso-2022-kr"}`),
		"must not be empty":          line(`{"delimiter":""}`),
		"cannot be written in":       line(`{"delimiter":"日","charset":"latin1"}`),
		"could be part of a charact": line(`{"delimiter":"|","charset":"Shift_JIS"}`),
		"max_event_bytes must":       line(`{"max_event_bytes":0}`),
		"to 128MiB":                  line(`{"max_event_bytes":5000000000}`),
	} {
		if _, err := NewDecoding(chain, zerolog.Nop(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for name, line := range map[string]string{
		"ascii80":    strings.Repeat("x", 79),
		"ascii200":   strings.Repeat("x", 199),
		"accent200":  strings.Repeat("x", 197) + "é",
		"invalid200": strings.Repeat("x", 198) + "\xFF",
	} {
		b.Run(name, func(b *testing.B) {
			input, lines := bytes.Repeat([]byte(line+"\n"), 2000), 0
			decoder := decoding(b, "line", `{}`).NewDecoder(&record.Source{}, func(c *record.Chunk) error {
				lines += len(c.Records)
				return nil
			})
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				for read := range slices.Chunk(input, 64<<10) {
					if err := decoder.Decode(read); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(lines), "ns/line")
		})
	}
}
