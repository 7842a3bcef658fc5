package lumberjack

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
)

func frame(kind byte, number int, rest string) string {
	return string(binary.BigEndian.AppendUint32([]byte{'2', kind}, uint32(number))) + rest
}

func eventFrame(sequence int, text string) string {
	return frame('J', sequence, string(binary.BigEndian.AppendUint32(nil, uint32(len(text))))+text)
}

func compressed(frames string) string {
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	_, _ = w.Write([]byte(frames))
	w.Close()
	return frame('C', data.Len(), data.String())
}

// transcript lists events as start/size, and each window's acknowledgement, up to the error that ends the stream.
func transcript(stream string) (text string) {
	r := NewReader(bufio.NewReader(strings.NewReader(stream)), 4, 1000, func(int) error { return nil })
	for {
		var sequence uint32
		err := r.Begin()
		if err == nil {
			sequence, err = r.Events(func(start []byte, size int64) error {
				text += fmt.Sprintf("%s/%d ", start, size)
				return nil
			})
		}
		if err != nil {
			return text + err.Error()
		}
		text += fmt.Sprintf("ack:%d ", sequence)
	}
}

var streams = map[string]string{
	frame('W', 3, eventFrame(1, "a")+compressed(eventFrame(2, "longer"))+compressed(eventFrame(3, ""))) + frame('W', 0, ""): "a/1 long/6 /0 ack:3 ack:0 EOF",

	frame('W', 2, eventFrame(1, "a")):                                    "a/1 unexpected EOF",
	frame('W', 1, compressed(eventFrame(1, "abc")[:12])):                 "unexpected EOF",
	frame('W', 1, compressed(eventFrame(1, "a")+eventFrame(2, "b"))):     "a/1 a window holds more events",
	frame('W', 1, compressed(compressed(eventFrame(1, "a")))):            "a window holds a frame of type 'C'",
	frame('W', 1, compressed(eventFrame(1, strings.Repeat("x", 1<<20)))): "a window is larger than max_window_bytes",
	eventFrame(1, "a"):   "expected a window",
	"GET / HTTP/1.1\r\n": "this is not version 2",
	"\x16\x03\x01":       "the sender uses TLS",
}

func TestStreams(t *testing.T) {
	for stream, want := range streams {
		if got := transcript(stream); !strings.HasPrefix(got, want) {
			t.Errorf("%.40q: got %q, want %q", stream, got, want)
		}
	}
}

func FuzzAcknowledgementsNeedAWindow(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		if got := transcript(stream); strings.Count(got, "ack:") > strings.Count(stream, "2W")+strings.Count(stream, "ack:") {
			t.Fatalf("%q gave %q", stream, got)
		}
	})
}
