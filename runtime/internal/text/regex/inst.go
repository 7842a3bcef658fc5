package regex

import (
	"unicode"
	"unicode/utf8"
)

type opcode uint8

const (
	opMatch    opcode = iota
	opByte            // one literal byte
	opLiteral         // several
	opChar            // one character of a class
	opRun             // min to max characters of a class, as many as possible
	opASCIIRun        // opRun for a class within ASCII
	opLazyRun         // any number of characters of a class, as few as possible
	opSplit           // go to next, and failing that to alt
	opTable           // follow the table from the state in slot
	opSave            // record the position in a slot
	opSaveUndo        // the same, undone by backtracking
	opProgress        // leave a loop by alt if the position is still that in the slot
	opAtomic          // note the stack height for opCut
	opLook            // note the height and the position; alt follows the look-around
	opLookNot         // note the height, and go to alt if what is next fails
	opCut             // forget the choices made since the height was noted
	opCutLook         // the same, and return to the noted position
	opCutFail         // undo everything since opLookNot, and fail
	opBack            // step back min characters
	opBackref
	opMemo    // fail if what is next has failed here before; slot is its row of the table
	opMemoRun // an unbounded opRun that does the same

	// The rest are assertions: they test the position and change nothing.
	opBoundary
	opASCIIBoundary
	opPeek     // the next character is in a class
	opPeekBack // the one before is
	opLineStart
	opLineEnd
	opTextStart
	opTextEnd
	opLastLineEnd
	opSearchStart
)

// inst is one instruction. Each names its successor, so there are no jumps.
type inst struct {
	op        opcode
	char      byte // of opByte
	negated   bool // of an assertion
	givesBack bool // a run that may have to retry with fewer characters
	id        int32
	slot      int32 // opByte and opLiteral record their start here,
	slotAfter int32 // and their end here
	next      *inst
	class     *class
	min, max  int
	text      string
	branch    *branch // of opSplit

	alt    *inst
	skip   *class // what opLazyRun can pass without trying next
	groups []int  // of opBackref
	fold   bool   // of opBackref
	// loopSlot has the start of the current pass of the innermost loop around this that can take no text.
	loopSlot int32

	// The instruction can lead to a match only where the next byte is in
	// first and the byte before is in after.
	first, after byteSet
}

// branch says what a split does for each next byte.
type branch struct {
	// No character starts with one of the 64 continuation bytes, so they share a choice and the indexes fit.
	index   [endOfText + 1]uint8
	choices []choice
}

type choice struct {
	try     *inst // nil to fail
	retry   int32 // the id of the instruction to backtrack to, or noRetry
	advance int32 // 1 when the byte is known to match and try comes after it
}

const noRetry = -1

// noLoop is no loop's slot, since the first slots belong to the whole match.
const noLoop = 0

func (in *inst) isLiteral() bool { return in.op == opByte || in.op == opLiteral }

func (in *inst) isAssertion() bool { return in.op >= opBoundary }

// holds tests an assertion at pos, in a search that began at from.
func (in *inst) holds(s string, pos, from int) bool {
	switch in.op {
	case opBoundary, opASCIIBoundary:
		before, _ := utf8.DecodeLastRuneInString(s[:pos])
		after, _ := utf8.DecodeRuneInString(s[pos:])
		return (in.isWord(before) != in.isWord(after)) != in.negated
	case opPeek:
		return (in.class.width(s, pos) > 0) != in.negated
	case opPeekBack:
		return (pos > 0 && in.class.width(s, stepBack(s, pos)) > 0) != in.negated
	case opLineStart:
		// As in Ruby, no line starts after a final line feed.
		return pos == 0 || s[pos-1] == '\n' && pos < len(s)
	case opLineEnd:
		return pos == len(s) || s[pos] == '\n'
	case opTextStart:
		return pos == 0
	case opTextEnd:
		return pos == len(s)
	case opLastLineEnd:
		return pos == len(s) || pos == len(s)-1 && s[pos] == '\n'
	default:
		return pos == from
	}
}

func (in *inst) isWord(r rune) bool {
	if r < utf8.RuneSelf {
		return in.class.table[r]
	}
	return in.op == opBoundary && unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc)
}

// stepBack returns the start of the character that ends at pos.
func stepBack(s string, pos int) int {
	if s[pos-1] < utf8.RuneSelf {
		return pos - 1
	}
	_, size := utf8.DecodeLastRuneInString(s[:pos])
	return pos - size
}

func byteAt(s string, pos int) int {
	if uint(pos) < uint(len(s)) {
		return int(s[pos])
	}
	return endOfText
}
