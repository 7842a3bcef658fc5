package codec

import (
	"bytes"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const tagCRIFailure = "_criparsefailure"

// parseCRI reads "TIME STREAM FLAGS TEXT", and moves the header into the line's fields. If it has none, the line is left alone.
func parseCRI(line *item) (isPartial, ok bool) {
	stamp, rest, _ := bytes.Cut(line.text, []byte(" "))
	name, rest, _ := bytes.Cut(rest, []byte(" "))
	flags, text, _ := bytes.Cut(rest, []byte(" "))
	flag, _, _ := bytes.Cut(flags, []byte(":"))
	from := streamNamed(event.View(name))
	if from == plain || string(flag) != "P" && string(flag) != "F" || !isTime(event.View(stamp)) {
		return false, false
	}
	line.text = text
	line.stream = from
	line.time = stamp
	return string(flag) == "P", true
}
