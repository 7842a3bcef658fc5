package timefmt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// nameTable finds the longest of a set of names, in any letter case. It is a
// trie over classes of runes, where all the cases of a letter share a class.
type nameTable struct {
	ascii [utf8.RuneSelf]uint16 // class 0 is in no name
	other map[rune]uint16
	// Each node is a row of width cells: the node's value, or 0, and then for
	// each class the start of the next node's row, or 0.
	cells []int32
	width int
}

// newNameTable numbers the entries of each list from 1. Entries are separated
// by | and their spellings by commas. Earlier lists win a shared spelling.
func newNameTable(lists ...string) *nameTable {
	t := &nameTable{other: map[rune]uint16{}, width: 1}
	all := strings.Join(lists, "")
	for _, r := range all + norm.NFD.String(all) {
		t.addClass(r)
	}
	t.cells = make([]int32, t.width)
	for _, list := range lists {
		for i, entry := range strings.Split(list, "|") {
			for name := range strings.SplitSeq(entry, ",") {
				t.add(name, i+1)
				t.add(norm.NFD.String(name), i+1)
			}
		}
	}
	return t
}

func (t *nameTable) class(r rune) int {
	if r < utf8.RuneSelf {
		return int(t.ascii[r])
	}
	return int(t.other[r])
}

func (t *nameTable) addClass(r rune) {
	if t.class(r) != 0 {
		return
	}
	cases := []rune{r}
	for c := unicode.SimpleFold(r); c != r; c = unicode.SimpleFold(c) {
		cases = append(cases, c)
	}
	// Unicode's folding joins neither the Turkish letters i nor Greek vowels
	// to the capitals, which drop the accent.
	for _, alike := range []string{"iIıİ", "αΑάΆ", "εΕέΈ", "ηΗήΉ", "ιΙίΊϊΪΐ", "οΟόΌ", "υΥύΎ", "ωΩώΏ"} {
		if strings.ContainsRune(alike, r) {
			cases = []rune(alike)
		}
	}
	for _, c := range cases {
		if c < utf8.RuneSelf {
			t.ascii[c] = uint16(t.width)
		} else {
			t.other[c] = uint16(t.width)
		}
	}
	t.width++
}

func (t *nameTable) add(name string, value int) {
	row := 0
	for _, r := range name {
		cell := row + t.class(r)
		if t.cells[cell] == 0 {
			t.cells[cell] = int32(len(t.cells))
			t.cells = append(t.cells, make([]int32, t.width)...)
		}
		row = int(t.cells[cell])
	}
	if t.cells[row] == 0 {
		t.cells[row] = int32(value)
	}
}

// scan reads the longest name at text[at:]. With none, end equals at.
func (t *nameTable) scan(text string, at int) (value, end int) {
	end = at
	for row := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		class := t.class(r)
		row = int(t.cells[row+class])
		if class == 0 || row == 0 {
			break
		}
		at += size
		if found := t.cells[row]; found != 0 {
			value, end = int(found), at
		}
	}
	return value, end
}

// endsNames reports whether no name goes on with the byte c.
func (t *nameTable) endsNames(c byte) bool { return c < utf8.RuneSelf && t.ascii[c] == 0 }

// shortNames hashes the names that have three ASCII letters. A slot holds the
// letters in lower case, and above them the value. A name that loses its slot
// to another is still found by the nameTable.
type shortNames [256]uint32

func newShortNames(t *nameTable) *shortNames {
	var short shortNames
	for n := range 26 * 26 * 26 {
		name := string([]byte{byte('a' + n%26), byte('a' + n/26%26), byte('a' + n/26/26)})
		if value, end := t.scan(name, 0); end == 3 {
			key, slot := hashShortName(name)
			short[slot] = key | uint32(value)<<24
		}
	}
	return &short
}

func (s *shortNames) find(name string) (value uint32, ok bool) {
	key, slot := hashShortName(name)
	return s[slot] >> 24, s[slot]&0xff_ffff == key
}

func hashShortName(name string) (key uint32, slot uint8) {
	key = uint32(name[2])<<16 | uint32(name[1])<<8 | uint32(name[0]) | 0x20_2020
	return key, uint8(key * 0x9e3779b1 >> 24)
}
