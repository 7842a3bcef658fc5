// Package identity gives each input, filter and output a key that stays with it as the files are edited.
// Dead letters and saved offsets go by that key. An id would not do: one that is not written is made up
// from the block's position, and passes to the next block when an earlier one is deleted.
package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxGone bounds how many deleted blocks are remembered.
const maxGone = 1000

// Block is what tells one block from another.
type Block struct {
	Key string `json:"key"`
	ID  string `json:"id"`
	// HasID says that the id was written.
	HasID bool   `json:"has_id,omitempty"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	// Condition is a Digest of the block's when and of the cases around it.
	Condition string `json:"condition"`
	// Settings has a Digest of each setting that is written.
	Settings map[string]string `json:"settings,omitempty"`
	// IsGone marks a deleted block, which gets its key again if it is put back.
	IsGone bool `json:"gone,omitempty"`
}

// Digest is short, so that it tells values apart without giving away a secret among them.
func Digest(value []byte) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:4])
}

// matcher pairs the blocks of a pipeline as it now is with those that it had.
type matcher struct {
	before, after []Block
	// isTaken marks the blocks of before that are paired. One of after is paired once it has a Key.
	isTaken []bool
}

// assignKeys returns blocks with their keys, followed by the deleted blocks, latest first. It takes what it last returned as known.
func assignKeys(known, blocks []Block) []Block {
	m := &matcher{before: known, after: slices.Clone(blocks), isTaken: make([]bool, len(known))}
	m.pairWhere(func(old, b *Block) bool { return old.HasID && b.HasID && old.ID == b.ID })
	m.pairWhere(isUnchanged)
	m.pairWhere(func(old, b *Block) bool { return b.HasID && old.ID == b.ID })
	m.pairEdited()
	m.nameTheRest()

	all := m.after
	for i, old := range m.before {
		if !m.isTaken[i] && len(all) < len(blocks)+maxGone {
			old.IsGone = true
			all = append(all, old)
		}
	}
	return all
}

// mayBeSame is false for two written ids, since writing another id is the way to start afresh.
func mayBeSame(old, b *Block) bool { return old.Name == b.Name && (!old.HasID || !b.HasID) }

func isUnchanged(old, b *Block) bool {
	return mayBeSame(old, b) && old.Condition == b.Condition && maps.Equal(old.Settings, b.Settings)
}

func (m *matcher) pair(old, b int) {
	m.isTaken[old] = true
	m.after[b].Key = m.before[old].Key
}

func (m *matcher) pairWhere(isSame func(old, b *Block) bool) {
	for j := range m.after {
		b := &m.after[j]
		for i := 0; i < len(m.before) && b.Key == ""; i++ {
			if old := &m.before[i]; !m.isTaken[i] && old.Kind == b.Kind && isSame(old, b) {
				m.pair(i, j)
			}
		}
	}
}

// gap is the place of blocks of one plugin that are not paired: after so many of that plugin's that are.
type gap struct {
	kind, name   string
	pairedBefore int
}

func gapsOf(blocks []Block, isPaired func(int) bool) map[gap][]int {
	gaps := map[gap][]int{}
	paired := map[gap]int{}
	for i, b := range blocks {
		plugin := gap{kind: b.Kind, name: b.Name}
		switch {
		case b.IsGone:
		case isPaired(i):
			paired[plugin]++
		default:
			at := gap{b.Kind, b.Name, paired[plugin]}
			gaps[at] = append(gaps[at], i)
		}
	}
	return gaps
}

// pairEdited pairs blocks that were changed where they stand, such as an output whose URL was mended.
func (m *matcher) pairEdited() {
	before := gapsOf(m.before, func(i int) bool { return m.isTaken[i] })
	for at, after := range gapsOf(m.after, func(j int) bool { return m.after[j].Key != "" }) {
		m.pairByLikeness(before[at], after)
	}
}

// pairByLikeness takes the most alike first. Of equally alike blocks it pairs, in order,
// as many old as new. Otherwise it pairs none of them, since a wrong guess would misdeliver events.
func (m *matcher) pairByLikeness(before, after []int) {
	byLikeness := map[int][][2]int{}
	for _, i := range before {
		for _, j := range after {
			if mayBeSame(&m.before[i], &m.after[j]) {
				n := likeness(&m.before[i], &m.after[j])
				byLikeness[n] = append(byLikeness[n], [2]int{i, j})
			}
		}
	}
	decidedOld, decidedNew := map[int]bool{}, map[int]bool{}
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(byLikeness))) {
		oldFor, newFor := map[int][]int{}, map[int][]int{}
		for _, pair := range byLikeness[n] {
			if i, j := pair[0], pair[1]; !decidedOld[i] && !decidedNew[j] {
				oldFor[j] = append(oldFor[j], i)
				newFor[i] = append(newFor[i], j)
			}
		}
		for _, i := range before {
			rivals := newFor[i]
			for _, j := range rivals {
				decidedOld[i] = true
				decidedNew[j] = true
				if m.after[j].Key == "" && len(oldFor[j]) == len(rivals) && slices.Index(oldFor[j], i) == slices.Index(rivals, j) {
					m.pair(i, j)
				}
			}
		}
	}
}

// likeness counts a setting in common for more than the condition, since settings say where events come from or go.
func likeness(a, b *Block) (n int) {
	for name, digest := range a.Settings {
		if b.Settings[name] == digest {
			n += 2
		}
	}
	if a.Condition == b.Condition {
		n++
	}
	return n
}

// nameTheRest makes a new block's id its key, unless another block has or had that key.
func (m *matcher) nameTheRest() {
	// Keys name folders, on file systems that may ignore case.
	isUsed := map[string]bool{}
	for _, old := range m.before {
		isUsed[strings.ToLower(old.Key)] = true
	}
	for i := range m.after {
		b := &m.after[i]
		if b.Key != "" {
			continue
		}
		b.Key = b.ID
		for n := 2; isUsed[strings.ToLower(b.Key)]; n++ {
			b.Key = b.ID + "~" + strconv.Itoa(n)
		}
		isUsed[strings.ToLower(b.Key)] = true
	}
}
