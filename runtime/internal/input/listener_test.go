package input

import (
	"bytes"
	"fmt"
	"net"
	"testing"

	"github.com/rs/zerolog"
)

func TestNoPortIsAnnouncedUntilAllAreBound(t *testing.T) {
	taken, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	var log bytes.Buffer
	s := settings("syslog", fmt.Sprintf(`{"address":%q,"max_connections":1}`, taken.LocalAddr()))
	s.Log = zerolog.New(&log)
	in, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	expectError(t, in.Open(), taken.LocalAddr().String())
	if log.Len() > 0 {
		t.Errorf("an input that could not open logged %s", &log)
	}
}
