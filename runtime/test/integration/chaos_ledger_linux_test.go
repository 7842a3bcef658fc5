//go:build integration

package integration

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// ledger is what the senders and the destination saw of each event. It uses none of
// wasmpipe's counters, and is safe for concurrent use.
type ledger struct {
	mu      sync.Mutex
	entries []ledgerEntry // by id
}

type ledgerEntry struct {
	input          string
	isAcknowledged bool
	arrivals       int
}

var idPattern = regexp.MustCompile(`"id":(\d+)`)

func idsIn(text []byte) (ids []int) {
	for _, match := range idPattern.FindAllSubmatch(text, -1) {
		id, _ := strconv.Atoi(string(match[1])) // they are digits
		ids = append(ids, id)
	}
	return ids
}

func (l *ledger) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

func (l *ledger) newIDs(input string, count int) (ids []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for range count {
		ids = append(ids, len(l.entries))
		l.entries = append(l.entries, ledgerEntry{input: input})
	}
	return ids
}

func (l *ledger) acknowledge(ids []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.entries[id].isAcknowledged = true
	}
}

func (l *ledger) receive(ids []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.entries[id].arrivals++
	}
}

func (l *ledger) haveArrived(ids []int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(ids, func(id int) bool { return l.entries[id].arrivals == 0 })
}

// hasDelivered reports whether an event of the input, with an id of first or more, was acknowledged and has arrived.
func (l *ledger) hasDelivered(input string, first int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.entries[first:], func(e ledgerEntry) bool { return e.input == input && e.isAcknowledged && e.arrivals > 0 })
}

// missing names the acknowledged events that have not arrived and are not among letters.
func (l *ledger) missing(letters []dlq.Letter) (names []string) {
	isLetter := map[int]bool{}
	for _, letter := range letters {
		for _, id := range idsIn(letter.Event) {
			isLetter[id] = true
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, e := range l.entries {
		if e.isAcknowledged && e.arrivals == 0 && !isLetter[id] {
			names = append(names, fmt.Sprint(e.input, ":", id))
		}
	}
	return names
}

func (l *ledger) addTo(figures *tally, letters []dlq.Letter) {
	lost := len(l.missing(letters))
	figures.add("acknowledged and lost", lost)
	figures.add("acknowledged and only a dead letter", len(l.missing(nil))-lost)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if e.isAcknowledged {
			figures.add("acknowledged by "+e.input, 1)
			figures.add("acknowledged and arrived more than once", min(e.arrivals/2, 1))
		}
	}
}

// tally is named counts, safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[name] += n
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "%9d %s\n", t.counts[name], name)
	}
	return text.String()
}
