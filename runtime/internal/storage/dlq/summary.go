package dlq

import (
	"cmp"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// mostGroups bounds a Summary.
const mostGroups = 100

// Place is where a letter is in its queue. Later letters have greater ones.
type Place = seglog.Pos

// Summary is letters grouped by plugin and reason.
type Summary struct {
	// Groups has the one with the newest letter first.
	Groups []Group
	// Omitted counts the letters of older groups, for which there was no room.
	Omitted int64
	// Unread counts the letters that Queue.Summary has yet to read.
	Unread int64
}

// Group is the letters of one plugin whose reasons are alike.
type Group struct {
	Plugin string
	// Pattern tells the group from the plugin's others.
	Pattern string
	// Reason is the start of the newest letter's. IsVaried says that others differ from it in details.
	Reason      string
	IsVaried    bool
	Count       int64
	First, Last time.Time
	// Newest is for Queue.LetterAt, if the group is from Queue.Summary.
	Newest Place
}

func compareAge(a, b Group) int {
	return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(b.Newest, a.Newest))
}

func (g *Group) add(other Group) {
	if other.Count == 0 {
		return
	}
	if g.Count == 0 {
		*g = other
		return
	}
	g.Count += other.Count
	g.IsVaried = g.IsVaried || other.IsVaried || g.Reason != other.Reason
	if other.First.Before(g.First) {
		g.First = other.First
	}
	if compareAge(other, *g) < 0 {
		g.Reason = other.Reason
		g.Last = other.Last
		g.Newest = other.Newest
	}
}

// tally has a tree for each plugin's id.
type tally map[string]*reasonTree

func (t tally) of(plugin string) *reasonTree {
	if t[plugin] == nil {
		t[plugin] = &reasonTree{depth: mostWords}
	}
	return t[plugin]
}

func (t tally) add(l *Letter, at Place) {
	reason := shortReason(l.Reason)
	words := appendWords(make([]string, 0, mostWords), reason)
	t.of(l.Plugin).add(words, Group{Plugin: l.Plugin, Reason: reason, Count: 1, First: l.Time, Last: l.Time, Newest: at})
}

func (t tally) merge(other tally) {
	for plugin, tree := range other {
		t.of(plugin).merge(tree)
	}
}

func (t tally) summary() (s Summary) {
	for _, tree := range t {
		s.Groups = tree.root.appendGroups(s.Groups, "")
	}
	slices.SortFunc(s.Groups, compareAge)
	shown := min(len(s.Groups), mostGroups)
	for _, g := range s.Groups[shown:] {
		s.Omitted += g.Count
	}
	s.Groups = s.Groups[:shown]
	return s
}

// Summarize groups the letters in dir that picks accepts. It reads as List does, and with an error gives what it could read.
func Summarize(dir string, picks func(*Letter) bool) (Summary, error) {
	all := tally{}
	var order Place
	err := List(dir, func(l Letter) error {
		order++
		if picks(&l) {
			all.add(&l, order)
		}
		return nil
	})
	return all.summary(), err
}
