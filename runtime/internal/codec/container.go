package codec

import (
	"bytes"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

// partialIdle is how long a partial line waits for its rest, which never comes if the container has ended.
const partialIdle = 3 * time.Second

// containerFormat is the name of the codec for a runtime's logs, or empty for none.
type containerFormat string

const (
	criFormat    containerFormat = "cri"
	dockerFormat containerFormat = "docker"
	// eitherFormat goes by each line. It is the kubernetes input's, and not offered to users.
	eitherFormat containerFormat = "container"
)

// containerJoiner reads the lines that container runtimes write, and joins each partial
// one to the next of its stream. A runtime splits lines at any byte, so UTF-8 reaches
// it unchecked, and it replaces bad bytes once a line is whole.
type containerJoiner struct {
	chain    *chain
	format   containerFormat
	docker   dockerReader
	next     func(*item)
	partials [streamCount]held
}

func (c *containerJoiner) take(line *item) {
	isPartial, failure := c.parse(line)
	p := &c.partials[line.stream]
	switch {
	case line.offset < c.chain.floors[line.stream]:
	case failure != "":
		if !isBlank(line.text) {
			c.chain.writeMessage(c.chain.decoder.mend(line), failure)
		}
	case !isPartial && !p.isOpen:
		c.next(c.chain.decoder.mend(line))
	default:
		if !p.isOpen {
			p.open(line)
		}
		p.grown = time.Time{}
		// A part that is cut has been counted already, and is added only if the line would otherwise have no text.
		if !line.isCut || len(p.text) == 0 {
			c.chain.decoder.grow(&p.item, line.text)
		}
		p.isCut = p.isCut || line.isCut
		if !isPartial {
			c.release(p)
		}
	}
}

// parse moves a line's header into its fields. If it cannot, it leaves the line alone and returns the tag for that.
func (c *containerJoiner) parse(line *item) (isPartial bool, failure string) {
	var ok bool
	if c.format == dockerFormat || c.format == eitherFormat && bytes.HasPrefix(line.text, []byte("{")) {
		isPartial, ok = c.docker.parse(line)
		failure = tagDockerFailure
	} else {
		isPartial, ok = parseCRI(line)
		failure = tagCRIFailure
	}
	if ok {
		return isPartial, ""
	}
	if line.isCut && failure == tagDockerFailure {
		return false, event.TagTruncated // the cut has broken its JSON
	}
	return false, failure
}

// streamNamed returns plain for a name that is neither stdout nor stderr.
func streamNamed(name string) stream {
	switch name {
	case streamNames[stdout]:
		return stdout
	case streamNames[stderr]:
		return stderr
	}
	return plain
}

func isTime(text string) bool {
	_, ok := timefmt.ParseISO8601(text, nil)
	return ok
}

func (c *containerJoiner) release(p *held) {
	if p.isOpen {
		p.isOpen = false
		c.next(c.chain.decoder.mend(&p.item))
	}
}

func (c *containerJoiner) flush() {
	c.release(&c.partials[stdout])
	c.release(&c.partials[stderr])
}
