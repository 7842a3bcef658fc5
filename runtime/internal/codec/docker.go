package codec

import (
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const tagDockerFailure = "_dockerparsefailure"

// dockerReader reads what Docker's json-file driver writes: {"log":TEXT,"stream":STREAM,"attrs":{...},"time":TIME}.
// TEXT ends in a line feed unless the line goes on.
type dockerReader struct {
	keepsAttrs bool
	// parts has the text, time and attrs of the last line.
	parts []byte
}

// parse moves a line's members into its fields, which last until the next call. If it is not Docker's, the line is left alone.
func (r *dockerReader) parse(line *item) (isPartial, ok bool) {
	arena := borrowArena()
	defer returnArena(arena)
	object, _ := arena.ParseJSON(event.View(line.text))
	log, stamp := object.Get("log"), object.Get("time").Text()
	from := streamNamed(object.Get("stream").Text())
	// Docker leaves out an empty text.
	if from == plain || !isTime(stamp) || log.Exists() && log.Kind() != abi.String {
		return false, false
	}
	text, isWhole := strings.CutSuffix(log.Text(), "\n")
	if isWhole {
		text = strings.TrimSuffix(text, "\r") // from a container that has a terminal
	}
	r.parts = append(append(emptied(r.parts), text...), stamp...)
	// An event's text is mended later, but its attrs are not.
	if attrs := object.Get("attrs"); r.keepsAttrs && attrs.Kind() == abi.Object && utf8.Valid(line.text) {
		r.parts = attrs.AppendJSON(r.parts)
	}
	line.text = r.parts[:len(text):len(text)]
	line.time = r.parts[len(text):][:len(stamp)]
	line.attrs = r.parts[len(text)+len(stamp):]
	line.stream = from
	return !isWhole, true
}
