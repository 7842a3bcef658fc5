package dlq

import "slices"

const (
	// mostVariants is how many words may follow the same words before they count as one varying detail.
	mostVariants = 8
	// mostPluginGroups bounds a tree.
	mostPluginGroups = 50
)

// reasonTree groups one plugin's letters by the words of their reasons.
type reasonTree struct {
	root branch
	// depth is how many words count. It falls while there are too many groups.
	depth int
}

// branch holds the reasons that start with the same words.
type branch struct {
	word string
	// group has those that end here. Its count may be zero.
	group Group
	next  []*branch
	// isVaried says that the next word is a detail. There is then one branch in next.
	isVaried bool
}

func (t *reasonTree) add(words []string, g Group) {
	b := &t.root
	for _, word := range words[:min(len(words), t.depth)] {
		b = b.follow(word)
	}
	isNew := b.group.Count == 0
	b.group.add(g)
	if isNew {
		t.limit()
	}
}

func (t *reasonTree) merge(other *reasonTree) {
	t.root.merge(&other.root)
	t.depth = min(t.depth, other.depth)
	t.root.cut(t.depth)
	t.limit()
}

func (t *reasonTree) limit() {
	for t.root.countGroups() > mostPluginGroups {
		t.depth--
		t.root.cut(t.depth)
	}
}

// follow returns the branch for a next word, which it adds if need be.
func (b *branch) follow(word string) *branch {
	if i := slices.IndexFunc(b.next, func(next *branch) bool { return next.word == word }); i >= 0 {
		return b.next[i]
	}
	if len(b.next) == mostVariants {
		b.vary()
	}
	if b.isVaried {
		return b.next[0]
	}
	added := &branch{word: word}
	b.next = append(b.next, added)
	return added
}

// vary stops telling reasons apart by their next word. The words after it still count.
func (b *branch) vary() {
	joined := &branch{word: anyWord}
	for _, next := range b.next {
		joined.merge(next)
	}
	b.next = []*branch{joined}
	b.isVaried = true
}

// merge shares nothing with other, and leaves it as it is.
func (b *branch) merge(other *branch) {
	b.group.add(other.group)
	if other.isVaried && !b.isVaried {
		b.vary()
	}
	for _, next := range other.next {
		b.follow(next.word).merge(next)
	}
}

// cut joins the groups that differ only after so many more words.
func (b *branch) cut(depth int) {
	for _, next := range b.next {
		next.cut(max(depth-1, 0))
		if depth == 0 {
			b.group.add(next.group)
		}
	}
	if depth == 0 {
		b.next = nil
		b.isVaried = false
	}
}

func (b *branch) countGroups() (n int) {
	if b.group.Count > 0 {
		n++
	}
	for _, next := range b.next {
		n += next.countGroups()
	}
	return n
}

// appendGroups gives each group the words that lead to it, which here are pattern.
func (b *branch) appendGroups(groups []Group, pattern string) []Group {
	if g := b.group; g.Count > 0 {
		g.Pattern = pattern
		groups = append(groups, g)
	}
	for _, next := range b.next {
		groups = next.appendGroups(groups, pattern+" "+next.word)
	}
	return groups
}
