package timefmt

import "encoding/binary"

// shape is a shortcut through the first steps of a pattern, for text in which
// each field has its usual width and so a known position. Whatever it accepts,
// the steps would read the same way; other text is left to them.
type shape struct {
	steps int // how many it stands for; 0 if there is no shortcut
	size  int // in bytes
	words []shapeWord
	pairs []shapePair
	years []shapeField // four digits
	names []shapeField // three ASCII letters
}

// shapeWord checks eight bytes at once. XOR with want leaves 0 in a literal,
// and in a digit a value that stays below 16 when 6 is added.
type shapeWord struct {
	at                int
	want, sixes, mask uint64
}

type shapePair struct {
	at        int
	field     field
	low, span uint8
}

type shapeField struct {
	at    int
	field field
	names *shortNames
}

func newShape(steps []step) shape {
	var sh shape
	var seen fieldSet
	var want, sixes, mask []byte
	expect := func(count int, w, six, m byte) {
		for range count {
			want, sixes, mask = append(want, w), append(sixes, six), append(mask, m)
		}
	}
fixed:
	for _, s := range steps {
		switch at := len(want); {
		case seen.has(s.field): // The last reading of a field must win, and the shortcut has its own order.
			break fixed
		case s.kind == readNothing:
		case s.kind == readNumber && s.digits == 2:
			sh.pairs = append(sh.pairs, shapePair{at, s.field, uint8(s.low), uint8(s.high - s.low)})
			expect(2, '0', 6, 0xf0)
		case s.kind == readSignedYear && (s.digits == 4 || s.digits > 4 && s.literal != "" && !isDigit(s.literal[0])):
			sh.years = append(sh.years, shapeField{at: at, field: s.field})
			expect(4, '0', 6, 0xf0)
		case s.kind == readName && s.literal != "" && s.literal[0] != '.' && s.names.endsNames(s.literal[0]):
			sh.names = append(sh.names, shapeField{at, s.field, newShortNames(s.names)})
			expect(3, 0, 0, 0)
		default:
			break fixed
		}
		for _, c := range []byte(s.literal) {
			expect(1, c, 0, 0xff)
		}
		sh.steps++
		seen |= 1 << s.field
	}
	sh.size = len(want)
	if sh.size < 8 {
		return shape{}
	}
	word := binary.LittleEndian.Uint64
	for next := 0; next < sh.size; next += 8 {
		at := min(next, sh.size-8)
		sh.words = append(sh.words, shapeWord{at, word(want[at:]), word(sixes[at:]), word(mask[at:])})
	}
	return sh
}

// scan may leave some fields of r set when it fails.
func (sh *shape) scan(r *reading, text string) bool {
	if len(text) < sh.size {
		return false
	}
	for i := range sh.words {
		w := &sh.words[i]
		x := binary.LittleEndian.Uint64([]byte(text[w.at:w.at+8])) ^ w.want
		if (x|(x+w.sixes))&w.mask != 0 {
			return false
		}
	}
	for _, p := range sh.pairs {
		value := knownPair(text, p.at)
		if value-p.low > p.span {
			return false
		}
		r.values[p.field] = int32(value)
	}
	for _, y := range sh.years {
		r.values[y.field] = int32(knownPair(text, y.at))*100 + int32(knownPair(text, y.at+2))
	}
	for _, n := range sh.names {
		value, ok := n.names.find(text[n.at : n.at+3])
		if !ok {
			return false
		}
		r.values[n.field] = int32(value)
	}
	return true
}

// knownPair reads two bytes that are known to be digits.
func knownPair(text string, at int) uint8 { return text[at]&15*10 + text[at+1]&15 }
