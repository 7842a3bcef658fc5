package dlq

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var morning = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// lettersFor returns a letter for each "plugin reason", a second apart.
func lettersFor(texts ...string) (list []Letter) {
	for i, text := range texts {
		plugin, reason, _ := strings.Cut(text, " ")
		list = append(list, Letter{Event: fmt.Appendf(nil, `{"n":%d}`, i), Plugin: plugin, Reason: reason, Time: morning.Add(time.Duration(i) * time.Second)})
	}
	return list
}

// name returns a word without digits for each number.
func name(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(n))
}

func repeated(n int, text func(i int) string) (texts []string) {
	for i := range n {
		texts = append(texts, text(i))
	}
	return texts
}

func summaryOf(list []Letter) Summary {
	all := tally{}
	for i := range list {
		all.add(&list[i], 0)
	}
	return all.summary()
}

func counts(s Summary) (each []int64) {
	for _, g := range s.Groups {
		each = append(each, g.Count)
	}
	return each
}

func total(s Summary) int64 {
	sum := s.Omitted + s.Unread
	for _, g := range s.Groups {
		sum += g.Count
	}
	return sum
}

func TestReasonsThatDifferInADetailAreOneGroup(t *testing.T) {
	for _, c := range []struct {
		name    string
		letters []string
		want    []int64
	}{
		{"plugins", []string{"a down", "b down", "a down"}, []int64{2, 1}},
		{"numbers", []string{"a bad byte at 12", "a bad byte at 4096"}, []int64{2}},
		{"addresses", []string{"a read 127.0.0.1:4711: reset", "a read 127.0.0.1:4712: reset", "a read 127.0.0.1:4713: timeout"}, []int64{1, 2}},
		{"statuses", []string{"a status 400: id x1", "a status 400: id x2", "a status 503: id x3"}, []int64{1, 2}},
		{"a few names", []string{`a no field "host"`, `a no field "user"`}, []int64{1, 1}},
		{"causes in a quotation", []string{`a {"error":"full at 1"}`, `a {"error":"full at 2"}`, `a {"error":"locked at 3"}`}, []int64{1, 2}},
		{"many names", append(repeated(500, func(i int) string { return "a user " + name(i) + " is unknown" }), "a user bob is locked"), []int64{1, 500}},
		{"quotations of any length", repeated(500, func(i int) string {
			return fmt.Sprintf("a cannot parse %q as a date", strings.Repeat(name(i)+" ", i%20))
		}), []int64{500}},
		{"odd ones", []string{"a ", `a "`, `a "\`, "a " + strings.Repeat("é", 5000)}, []int64{1, 1, 1, 1}},
	} {
		if got := counts(summaryOf(lettersFor(c.letters...))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got groups of %v, want %v", c.name, got, c.want)
		}
	}
}

func TestAGroupHasItsTimesAndNewestReason(t *testing.T) {
	groups := summaryOf(lettersFor("a at 1", "b down", "b down", "a at 2")).Groups
	a, b := groups[0], groups[1]
	if a.Reason != "at 2" || !a.IsVaried || !a.First.Equal(morning) || !a.Last.Equal(morning.Add(3*time.Second)) || b.Plugin != "b" || b.IsVaried {
		t.Errorf("got %+v", groups)
	}
}

func TestGroupsAreBoundedAndLoseNoLetter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	babble := repeated(5000, func(int) string {
		return "noisy " + strings.Join(repeated(1+random.IntN(12), func(int) string { return name(random.IntN(5)) }), " ")
	})
	s := summaryOf(lettersFor(append([]string{"quiet down"}, babble...)...))
	if len(s.Groups) > mostPluginGroups+1 || total(s) != 5001 || s.Groups[len(s.Groups)-1].Plugin != "quiet" {
		t.Errorf("got %d groups of %d letters", len(s.Groups), total(s))
	}
	s = summaryOf(lettersFor(repeated(700, func(i int) string { return name(i) + " down" })...))
	if len(s.Groups) != mostGroups || s.Omitted != 700-mostGroups || s.Groups[0].Plugin != name(699) {
		t.Errorf("got %d groups, and %d letters omitted", len(s.Groups), s.Omitted)
	}
}

// longQueue returns a queue of several segments.
func longQueue(t *testing.T) *Queue {
	q := openAt(t, t.TempDir(), Options{MaxBytes: 4 << 20})
	list := lettersFor(repeated(2000, func(i int) string { return fmt.Sprintf("p%d user %s is unknown", i%3, name(i/100)) })...)
	for i := range list {
		list[i].Event = fmt.Appendf(nil, `{"n":%d,"m":"%1000s"}`, i, "")
	}
	must(t, q.Write(t.Context(), list))
	return q
}

func summaryASecondLater(t *testing.T, q *Queue, budget int64) Summary {
	time.Sleep(summaryPeriod)
	s, err := q.summaryWithin(budget)
	must(t, err)
	return s
}

func TestSummaryReadsALongQueueOnceNewestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := longQueue(t)
		s := summaryASecondLater(t, q, 1)
		if s.Unread == 0 || total(s) != 2000 || !s.Groups[0].Last.Equal(morning.Add(1999*time.Second)) {
			t.Fatalf("at first: %+v", s)
		}
		if again, _ := q.Summary(); again.Unread != s.Unread {
			t.Error("a second reader in the same second made it read")
		}
		for s.Unread > 0 {
			unread := s.Unread
			if s = summaryASecondLater(t, q, 1); s.Unread >= unread {
				t.Fatalf("it is stuck at %d unread", unread)
			}
		}
		must(t, q.Write(t.Context(), lettersFor("late down")))
		if s = summaryASecondLater(t, q, 1); s.Unread > 0 || !slices.Equal(counts(s), []int64{667, 667, 666, 1}) {
			t.Errorf("one more letter took more than one segment's reading: %+v", s)
		}
	})
}

func TestSummaryFollowsRemovalsAndAgreesWithSummarize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := longQueue(t)
		newest := summaryASecondLater(t, q, summaryBytes).Groups[0]
		if l, err := q.LetterAt(newest.Newest); err != nil || !strings.HasPrefix(string(l.Event), `{"n":1999,`) {
			t.Errorf("the newest letter is %.20s: %v", l.Event, err)
		}
		must(t, q.Visit(t.Context(), 100, func(page []Letter) (remove []bool, _ error) {
			for _, l := range page {
				remove = append(remove, l.Plugin == newest.Plugin)
			}
			return remove, nil
		}))
		if _, err := q.LetterAt(newest.Newest); !errors.Is(err, ErrGone) {
			t.Errorf("a removed letter gave %v", err)
		}
		live := summaryASecondLater(t, q, summaryBytes)
		listed, err := Summarize(q.dir, func(*Letter) bool { return true })
		must(t, err)
		for i := range min(len(live.Groups), len(listed.Groups)) {
			listed.Groups[i].Newest = live.Groups[i].Newest
		}
		if total(live) != 1333 || !reflect.DeepEqual(live, listed) {
			t.Errorf("the queue says %+v, and its files %+v", live, listed)
		}
	})
}
