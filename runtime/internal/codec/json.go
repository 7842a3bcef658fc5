package codec

// jsonSplitter finds the objects in JSON text, however that is laid out on lines:
// one after another, or as the elements of an array. Workers parse them. What
// is not an object is passed on too, up to the end of its line, and fails there.
type jsonSplitter struct {
	chain *chain
	value held
	// template is what each value inherits.
	template item
	state    jsonState
	inArray  bool
	depth    int
	// isObject says what is open at each of the first depths.
	isObject [maxKnownDepth]bool
	// last is the latest byte outside strings that is not white space.
	last               byte
	inString, isEscape bool

	// restart is the latest point between values that a stream can be resumed from.
	restart struct {
		offset  int64
		inArray bool
	}
	// isBehind says that restart is before the end of the text so far.
	isBehind bool
}

const maxKnownDepth = 32

type jsonState uint8

const (
	betweenValues jsonState = iota
	// afterBracket may be in an array of objects, or in a line such as "[INFO] started".
	afterBracket
	inObject
	inOther
)

// takeBytes takes UTF-8 as it comes, so that an array on one line may have any size.
func (j *jsonSplitter) takeBytes(data []byte, offset int64) {
	j.scan(data, offset, true)
	j.settle()
}

func (j *jsonSplitter) takeLine(line *item) {
	if line.isCut {
		j.finish()
		j.chain.write(line)
		return
	}
	if !j.isBehind {
		j.restart.offset = line.offset
	}
	j.scan(line.text, line.offset, false)
	j.scan([]byte("\n"), line.offset, false)
	j.settle()
}

// takeDocument takes text that an earlier codec has made whole.
func (j *jsonSplitter) takeDocument(document *item) {
	j.template = item{stream: document.stream, time: document.time, attrs: document.attrs, tags: document.tags}
	j.takeLine(document)
	j.finish()
}

func (j *jsonSplitter) settle() {
	j.isBehind = j.state != betweenValues
	if !j.isBehind {
		j.restart.inArray = j.inArray
	}
}

func (j *jsonSplitter) finish() {
	if j.state != betweenValues {
		j.release()
	}
	j.inArray = false
	j.settle()
}

// scan reads data. IsExact says that positions in it are those of the source.
func (j *jsonSplitter) scan(data []byte, offset int64, isExact bool) {
	for len(data) > 0 {
		size, isComplete := 1, false
		switch c := data[0]; {
		case j.state == inObject || j.state == inOther:
			size, isComplete = j.measure(data)
			j.chain.decoder.grow(&j.value.item, data[:size])
		case j.state == afterBracket:
			size = j.decideBracket(c)
		case isSpace(c) || c == ',':
		case c == ']' && j.inArray:
			j.inArray = false
		default:
			if isExact {
				j.restart.offset, j.restart.inArray = offset, j.inArray
			}
			size = j.begin(c, offset)
		}
		if isComplete {
			j.release()
		}
		data = data[size:]
		if isExact {
			offset += int64(size)
		}
	}
}

func (j *jsonSplitter) begin(c byte, offset int64) (size int) {
	j.template.offset = offset
	j.value.open(&j.template)
	j.depth, j.last, j.inString, j.isEscape = 0, ',', false, false
	switch {
	case c == '{':
		j.state = inObject
	case c == '[' && !j.inArray:
		j.state, j.value.text = afterBracket, append(j.value.text, c)
		return 1
	default:
		j.state = inOther
	}
	return 0
}

func (j *jsonSplitter) decideBracket(c byte) (size int) {
	switch {
	case isSpace(c):
		j.chain.decoder.grow(&j.value.item, []byte{c})
		return 1
	case c == '{' || c == ']':
		j.state, j.inArray = betweenValues, true
	default:
		j.state = inOther
	}
	return 0
}

// measure returns how much of data belongs to the open value, and whether that ends it.
func (j *jsonSplitter) measure(data []byte) (size int, isComplete bool) {
	isLine := j.state == inOther && !j.inArray
	for i, c := range data {
		switch {
		case c == '\n' && (j.inString || j.state == inOther && j.depth == 0):
			return i, true
		case isLine:
		case j.inString:
			j.inString, j.isEscape = c != '"' || j.isEscape, c == '\\' && !j.isEscape
		case isSpace(c):
		case j.state == inOther && j.depth == 0 && (c == ',' || c == ']'):
			return i, true
		case c == '{' && j.state == inObject && !j.takesValue():
			return i, true // the open object was cut short, and this is the next
		default:
			j.last, j.inString = c, c == '"'
			switch c {
			case '{', '[':
				if j.depth < maxKnownDepth {
					j.isObject[j.depth] = c == '{'
				}
				j.depth++
			case '}', ']':
				j.depth = max(j.depth-1, 0)
				if j.depth == 0 && j.state == inObject {
					return i + 1, true
				}
			}
		}
	}
	return len(data), false
}

// takesValue reports whether JSON allows a value here.
func (j *jsonSplitter) takesValue() bool {
	if j.last == ',' {
		return j.depth == 0 || j.depth > maxKnownDepth || !j.isObject[j.depth-1]
	}
	return j.last == ':' || j.last == '['
}

func (j *jsonSplitter) release() {
	value := &j.value.item
	for len(value.text) > 0 && isSpace(value.text[len(value.text)-1]) {
		value.text = value.text[:len(value.text)-1]
	}
	j.state = betweenValues
	j.chain.write(j.chain.decoder.mend(value))
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isBlank(text []byte) bool {
	for _, c := range text {
		if !isSpace(c) {
			return false
		}
	}
	return true
}
