package useragent

import "encoding/binary"

// index rules out nearly all expressions in one pass over a header, by the words that each needs.
type index struct {
	// words holds those that start with each pair of characters, at the place that starts gives, less one.
	starts *[pairs]int32
	words  [][]word
	// owners has the expression of each need, and needs how many each expression has.
	owners []int32
	needs  []uint8
}

const pairs = 1 << 14

func pairOf(a, b byte) int { return int(a&0x7F)<<7 | int(b&0x7F) }

type word struct {
	text string
	// head is the first four bytes, of which mask has those that the word has. They settle most comparisons.
	head, mask uint32
	meets      []int32
}

func newIndex(expressions []string) index {
	x := index{starts: new([pairs]int32), needs: make([]uint8, len(expressions))}
	for i, expression := range expressions {
		for _, need := range needsOf(expression) {
			for _, text := range need {
				w := x.wordFor(text)
				w.meets = append(w.meets, int32(len(x.owners)))
			}
			x.owners = append(x.owners, int32(i))
			x.needs[i]++
		}
	}
	return x
}

func (x *index) wordFor(text string) *word {
	start := &x.starts[pairOf(text[0], text[1])]
	if *start == 0 {
		x.words = append(x.words, nil)
		*start = int32(len(x.words))
	}
	words := &x.words[*start-1]
	for i := range *words {
		if (*words)[i].text == text {
			return &(*words)[i]
		}
	}
	w := word{text: text}
	for i := range min(len(text), 4) {
		w.head |= uint32(text[i]) << (8 * i)
		w.mask |= 0xFF << (8 * i)
	}
	*words = append(*words, w)
	return &(*words)[len(*words)-1]
}

// search is the memory of one pass.
type search struct {
	lower   []byte
	isMet   []bool
	lacking []uint8
}

// run returns, for each expression, how many of its needs the header does not meet.
func (s *search) run(x *index, header string) []uint8 {
	s.lacking = append(s.lacking[:0], x.needs...)
	s.isMet = append(s.isMet[:0], make([]bool, len(x.owners))...)
	// The padding lets four bytes be read at any place.
	s.lower = append(append(s.lower[:0], header...), 0, 0, 0)
	for i, c := range s.lower {
		if 'A' <= c && c <= 'Z' {
			s.lower[i] = c + 'a' - 'A'
		}
	}
	for i := range len(header) {
		rest := s.lower[i:]
		start := x.starts[pairOf(rest[0], rest[1])]
		if start == 0 {
			continue
		}
		head := binary.LittleEndian.Uint32(rest)
		words := x.words[start-1]
		for j := range words {
			if w := &words[j]; head&w.mask == w.head && len(w.text) <= len(rest) && string(rest[:len(w.text)]) == w.text {
				s.meet(x, w.meets)
			}
		}
	}
	return s.lacking
}

func (s *search) meet(x *index, needs []int32) {
	for _, need := range needs {
		if !s.isMet[need] {
			s.isMet[need] = true
			s.lacking[x.owners[need]]--
		}
	}
}
