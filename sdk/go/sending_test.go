package sdk

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

// destination gives a request the verdict of its first event that is not a dot: r is Refused, f Failed and s Stalled.
type destination struct {
	sender   Sender
	requests int
	// healsAfter, if above 0, is the number of requests after which all are delivered.
	healsAfter int
	received   []uint32
}

// call delivers groups of events, and returns the first letter of each event's report, or ? for none.
func (d *destination) call(groups ...string) string {
	kinds := strings.Join(groups, "")
	rest := beginDelivery(uint32(len(kinds)))
	var split []Events
	for _, group := range groups {
		split = append(split, rest[:len(group)])
		rest = rest[len(group):]
	}
	request := func(events Events) (Response, error) {
		d.requests++
		for _, e := range events {
			verdict := map[byte]Verdict{'r': Refused, 'f': Failed, 's': Stalled}[kinds[e.index]]
			if verdict != 0 && (d.healsAfter == 0 || d.requests <= d.healsAfter) {
				d.sender.Report(events, verdict, "why")
				return Response{}, nil
			}
		}
		for _, e := range events {
			d.received = append(d.received, e.index)
		}
		events.Delivered()
		return Response{}, nil
	}
	waits := 0
	d.sender.run(split, request, func() bool {
		waits++
		return waits <= 3
	})
	letters := map[abi.Op]string{0: "?", abi.OpDelivered: ".", abi.OpRetryable: "A", abi.OpRejected: "R", abi.OpStalled: "S", abi.OpParked: "P"}
	var got strings.Builder
	for _, op := range delivery.reported {
		got.WriteString(letters[op])
	}
	return got.String()
}

func TestSenderBlamesAnEventOnlyIfOthersSucceed(t *testing.T) {
	for _, test := range []struct{ groups, want string }{
		{"..r..", "..R.."}, {"rrr.", "RRR."}, {"r", "P"}, {"rrrrr", "PPPPP"},
		{strings.Repeat("r", 124) + ".", strings.Repeat("R", 124) + "."},
		{"rrrrrrrrrrrrrrrr .", "RRRRRRRRRRRRRRRR."},
		{"sss", "SSS"}, {"ss s", "SSS"}, {"ss ..", "PP.."}, {".. ss", "..PP"},
		{"fff", "SSS"}, {"f .", "P."},
	} {
		if got := new(destination).call(strings.Fields(test.groups)...); got != test.want {
			t.Errorf("%s ended as %s, want %s", test.groups, got, test.want)
		}
	}
}

func TestSenderSpendsFewRequestsWhereAllAreRefused(t *testing.T) {
	for events, most := range map[int]int{125: 17, 10_000: 31} {
		d := new(destination)
		if got := d.call(strings.Repeat("r", events)); got != strings.Repeat("P", events) || d.requests > most {
			t.Errorf("%d events took %d requests, and %d were parked", events, d.requests, strings.Count(got, "P"))
		}
	}
}

func TestSenderKeepsTheOrderAroundARefusedEvent(t *testing.T) {
	for guilty := range 40 {
		d := new(destination)
		d.call(strings.Repeat(".", guilty) + "r" + strings.Repeat(".", 39-guilty))
		if len(d.received) != 39 || !slices.IsSorted(d.received) {
			t.Errorf("with event %d refused, %v arrived", guilty, d.received)
		}
	}
}

func TestSenderFindsTheEventThatBreaksAServer(t *testing.T) {
	const events = ".....f.........."
	d := new(destination)
	for call := 1; call < searchEvery; call++ {
		if got := d.call(events); strings.Trim(got, "S") != "" || d.requests != call {
			t.Fatalf("call %d ended as %s after %d requests, want one request for each stalled call", call, got, d.requests)
		}
	}
	if got, want := d.call(events), strings.Replace(events, "f", "P", 1); got != want {
		t.Errorf("the search ended as %s, want %s", got, want)
	}
}

func TestSenderBlamesNoEventForAnOutageThatEnds(t *testing.T) {
	for _, kind := range []string{"r", "f"} {
		for healsAfter := 1; healsAfter < 12; healsAfter++ {
			d := &destination{healsAfter: healsAfter, sender: Sender{failedCalls: searchEvery - 1}}
			if got := d.call(strings.Repeat(kind, 64)); got != strings.Repeat(".", 64) {
				t.Errorf("%s for %d requests ended as %s", kind, healsAfter, got)
			}
		}
	}
}

func TestSenderSettlesEachEventOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		kinds := make([]byte, 1+random.IntN(60))
		share := random.Float64()
		for i := range kinds {
			kinds[i] = '.'
			if random.Float64() < share {
				kinds[i] = 'r'
			}
		}
		d := &destination{sender: Sender{MaxEvents: random.IntN(10)}}
		got := d.call(string(kinds))
		want := strings.ReplaceAll(string(kinds), "r", "R")
		if len(d.received) == 0 {
			want = strings.Repeat("P", len(kinds))
		}
		if got != want || len(d.received) != strings.Count(got, ".") {
			t.Fatalf("%s ended as %s, and %v arrived", kinds, got, d.received)
		}
	}
}
