package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	lumber "github.com/elastic/go-lumber/client/v2"
)

func beatsClient(t *testing.T, address string, options ...lumber.Option) *lumber.SyncClient {
	client, err := lumber.NewSyncClientWithConn(dial(t, "tcp", address), options...)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func beatsWindow(from, to int) (events []any) {
	for n := from; n < to; n++ {
		events = append(events, map[string]int{"n": n})
	}
	return events
}

func TestBeatsWithGoLumber(t *testing.T) {
	t.Parallel()
	for _, level := range []int{0, 3} {
		process, address := listening(t, "beats", "max_event_bytes = 200\nadd_field = { beat = \"%{[@metadata][beat]}\" }", toStdout, "--batch-delay", "1h")
		client := beatsClient(t, address, lumber.CompressionLevel(level))
		first := []any{
			json.RawMessage(`{"@timestamp":"2026-01-02T03:04:05.678Z","@metadata":{"beat":"filebeat"},"id":18446744073709551557}`),
			map[string]string{"long": strings.Repeat("x", 100_000)},
		}
		for _, window := range [][]any{first, beatsWindow(0, 10000)} {
			if n, err := client.Send(window); n != len(window) || err != nil {
				t.Fatalf("%d of %d were acknowledged: %v", n, len(window), err)
			}
		}
		events := terminate(process).Events()
		if want := `{"@timestamp":"2026-01-02T03:04:05.678Z","beat":"filebeat","id":18446744073709551557}`; len(events) != 10002 ||
			events[0].String() != want || fmt.Sprint(events[1]["tags"]) != "[_truncated]" {
			t.Errorf("got %d events: %.400s", len(events), fmt.Sprint(events))
		}
	}
}

func TestBeatsAcknowledgesTheGoodPartOfAWindowThatIsTooLarge(t *testing.T) {
	t.Parallel()
	process, address := listening(t, "beats", "max_window_bytes = 100", toStdout)
	client, err := lumber.NewWithConn(dial(t, "tcp", address))
	if err != nil || client.Send(beatsWindow(0, 10)) != nil {
		t.Fatal("cannot send", err)
	}
	var n uint32
	for n == 0 && err == nil {
		n, err = client.ReceiveACK()
	}
	if events := terminate(process).Events(); n != 5 || len(events) != 5 {
		t.Errorf("%d were acknowledged (%v), and %d delivered", n, err, len(events))
	}
}

func TestBeatsKeepsABlockedSenderAlive(t *testing.T) {
	t.Parallel()
	output, server, open := gatedOutput(t)
	_, address := listening(t, "beats", "", output)
	client, err := lumber.NewWithConn(dial(t, "tcp", address))
	if err != nil || client.Send(beatsWindow(0, 1000)) != nil {
		t.Fatal("cannot send", err)
	}
	for range 2 {
		if n, err := client.ReceiveACK(); n != 0 || err != nil {
			t.Fatalf("with the output down, got ACK %d (%v) in place of a keep-alive", n, err)
		}
	}
	open()
	_, want := numberedEvents(1000)
	if n, err := client.AwaitACK(1000); n != 1000 || err != nil || !slices.Equal(server.accepted(), want) {
		t.Errorf("%d were acknowledged (%v) when %d had been delivered", n, err, len(server.accepted()))
	}
}
