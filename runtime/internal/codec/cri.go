package codec

import (
	"bytes"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

const (
	tagCRIFailure = "_criparsefailure"
	// criIdle is how long a partial line waits for its rest, which never comes if the container has ended.
	criIdle = 3 * time.Second
)

// criJoiner reads the lines that container runtimes write, "TIME STREAM FLAGS TEXT",
// and joins those flagged P to the next of their stream. A runtime splits lines at any
// byte, so UTF-8 reaches it unchecked, and it replaces bad bytes once a line is whole.
type criJoiner struct {
	chain    *chain
	next     func(*item)
	partials [streamCount]held
}

func (c *criJoiner) take(line *item) {
	isPartial, ok := parseCRI(line)
	p := &c.partials[line.stream]
	switch {
	case line.offset < c.chain.floors[line.stream]:
	case !ok:
		if !isBlank(line.text) {
			c.chain.writeMessage(c.chain.decoder.mend(line), tagCRIFailure)
		}
	case !isPartial && !p.isOpen:
		c.next(c.chain.decoder.mend(line))
	default:
		if !p.isOpen {
			p.open(line)
		}
		p.isCut = p.isCut || line.isCut
		p.grown = time.Time{}
		c.chain.decoder.grow(&p.item, line.text)
		if !isPartial {
			c.release(p)
		}
	}
}

// parseCRI moves a line's header into its fields. If it has none, the line is left alone.
func parseCRI(line *item) (isPartial, ok bool) {
	stamp, rest, _ := bytes.Cut(line.text, []byte(" "))
	name, rest, _ := bytes.Cut(rest, []byte(" "))
	flags, text, _ := bytes.Cut(rest, []byte(" "))
	flag, _, _ := bytes.Cut(flags, []byte(":"))
	from := stdout
	if string(name) == streamNames[stderr] {
		from = stderr
	}
	if string(name) != streamNames[from] || string(flag) != "P" && string(flag) != "F" {
		return false, false
	}
	if _, ok := timefmt.ParseISO8601(event.View(stamp), nil); !ok {
		return false, false
	}
	line.text = text
	line.stream = from
	line.time = stamp
	return string(flag) == "P", true
}

func (c *criJoiner) release(p *held) {
	if p.isOpen {
		p.isOpen = false
		c.next(c.chain.decoder.mend(&p.item))
	}
}

func (c *criJoiner) flush() {
	c.release(&c.partials[stdout])
	c.release(&c.partials[stderr])
}
