package codec

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

// item is text on its way through a chain. It is valid only during the call that passes it on.
type item struct {
	text   []byte
	offset int64
	// stream, time and attrs come from cri and docker, which alone make streams other than plain. attrs is JSON, or empty.
	stream stream
	time   []byte
	attrs  []byte
	tags   []string
	isCut  bool
}

// stream tells apart the texts that one file interleaves.
type stream uint8

const (
	plain stream = iota
	stdout
	stderr
	streamCount
)

var streamNames = [streamCount]string{"", "stdout", "stderr"}

// held is an item that is still growing.
type held struct {
	item
	isOpen bool
	// grown is when its last part came. It is zero until the chain has stamped it.
	grown time.Time
}

func (h *held) hasWaited(idle time.Duration, now time.Time) bool {
	return h.isOpen && !h.grown.IsZero() && now.Sub(h.grown) >= idle
}

func (h *held) open(first *item) {
	h.item = item{
		text: emptied(h.text), offset: first.offset, stream: first.stream,
		time: append(h.time[:0], first.time...), attrs: append(h.attrs[:0], first.attrs...), tags: append(h.tags[:0], first.tags...),
	}
	h.isOpen = true
}

// chain is the codecs of one stream that come after its lines are framed. Any of them may be nil.
type chain struct {
	decoder   *Decoder
	container *containerJoiner
	multiline *multiliner
	csv       *csvReader
	json      *jsonSplitter

	// floors has, for each stream, the offset before which a previous run emitted all.
	floors [streamCount]int64
	out    record.Chunk
	err    error
}

// arenas are shared, since an input may have hundreds of streams and parses one line at a time.
var arenas = sync.Pool{New: func() any { return event.NewArena() }}

func borrowArena() *event.Arena { return arenas.Get().(*event.Arena) }

func returnArena(arena *event.Arena) {
	arena.Reset()
	arenas.Put(arena)
}

func newChain(d *Decoder) *chain {
	c := &chain{decoder: d}
	spec := d.decoding
	next := c.write
	switch {
	case spec.csv != nil:
		c.csv = &csvReader{csvOptions: spec.csv, chain: c}
		next = c.csv.take
	case spec.cef != nil:
		next = c.writeCEF
	case spec.splitsJSON:
		c.json = &jsonSplitter{chain: c}
		next = c.json.takeLine
		if spec.container != "" || spec.multiline != nil || spec.isJSONPerLine {
			next = c.json.takeDocument
		}
	}
	if spec.multiline != nil {
		c.multiline = &multiliner{multilineOptions: spec.multiline, next: next}
		next = c.multiline.take
	}
	if spec.container != "" {
		c.container = &containerJoiner{chain: c, format: spec.container, docker: dockerReader{keepsAttrs: spec.keepsAttrs}, next: next}
		next = c.container.take
	}
	d.first = next
	return c
}

// write makes an item an event in the chain's final format.
func (c *chain) write(it *item) {
	format := c.decoder.decoding.final
	switch {
	case it.isCut:
		c.writeMessage(it, event.TagTruncated)
	case format == record.JSON && isBlank(it.text):
	case it.stream == plain && len(it.tags) == 0 && len(c.decoder.decoding.target) == 0:
		c.out.Append(format, it.text, it.offset)
		c.sendIfLarge()
	case format == record.JSON:
		c.writeObject(it)
	default:
		c.writeMessage(it, "")
	}
}

// writeObject adds what the item carries to its JSON, whose own fields win.
func (c *chain) writeObject(it *item) {
	arena := borrowArena()
	defer returnArena(arena)
	object, ok := arena.ParseJSON(event.View(it.text))
	if !ok || object.Kind() != abi.Object {
		c.writeMessage(it, event.TagJSONFailure)
		return
	}
	for _, key := range slices.Backward(c.decoder.decoding.target) {
		object = arena.Put(arena.Object(), key, object)
	}
	c.writeMembers(it, object)
}

func (c *chain) writeCEF(it *item) {
	if it.isCut {
		c.writeMessage(it, event.TagTruncated)
	}
	if it.isCut || isBlank(it.text) {
		return
	}
	arena := borrowArena()
	defer returnArena(arena)
	written, ok := timefmt.ParseISO8601(event.View(it.time), nil)
	if !ok {
		written = time.Now()
	}
	c.writeMembers(it, c.decoder.decoding.cef.read(arena, event.View(it.text), written).Fields())
}

func (c *chain) writeMembers(it *item, object event.Value) {
	c.out.AppendBuilt(it.offset, func(data []byte) []byte {
		data = appendExtras(append(data, '{'), it, "")
		for key, member := range object.All() {
			data = append(member.AppendJSON(append(event.AppendQuoted(data, key), ':')), ',')
		}
		return closeObject(data)
	})
	c.sendIfLarge()
}

func (c *chain) writeMessage(it *item, tag string) {
	c.out.AppendBuilt(it.offset, func(data []byte) []byte { return appendMessage(data, it, tag) })
	c.sendIfLarge()
}

func appendMessage(data []byte, it *item, tag string) []byte {
	data = event.AppendQuoted(append(data, `{"`+event.KeyMessage+`":`...), event.View(it.text))
	return closeObject(appendExtras(append(data, ','), it, tag))
}

// appendExtras appends members, each followed by a comma.
func appendExtras(data []byte, it *item, tag string) []byte {
	if it.stream != plain {
		data = event.AppendQuoted(append(data, `"`+event.KeyTimestamp+`":`...), event.View(it.time))
		data = append(append(append(data, `,"stream":"`...), streamNames[it.stream]...), `",`...)
	}
	if len(it.attrs) > 0 {
		data = append(append(append(data, `"attrs":`...), it.attrs...), ',')
	}
	if len(it.tags) == 0 && tag == "" {
		return data
	}
	data = append(data, `"`+event.KeyTags+`":[`...)
	for _, each := range it.tags {
		data = append(event.AppendQuoted(data, each), ',')
	}
	if tag != "" {
		data = append(event.AppendQuoted(data, tag), ',')
	}
	return append(data[:len(data)-1], "],"...)
}

func closeObject(data []byte) []byte {
	if data[len(data)-1] == ',' {
		data = data[:len(data)-1]
	}
	return append(data, '}')
}

// sendIfLarge bounds the chunk, since events can be far larger than the text that they came from.
func (c *chain) sendIfLarge() {
	if len(c.out.Data) >= keptBytes/2 {
		_ = c.send() // it is kept for the last call
	}
}

func (c *chain) send() error {
	if c.err == nil {
		c.err = c.decoder.emitRecords(c.out.Data, c.out.Records)
	}
	c.out.Data = emptied(c.out.Data)
	c.out.Records = c.out.Records[:0]
	return c.err
}

// takeLines passes framed lines down the chain.
func (c *chain) takeLines(data []byte, lines []record.Record) error {
	var line item
	for _, r := range lines {
		line = item{text: data[r.Start:r.End], offset: r.Offset, isCut: r.Format == cutLine}
		c.decoder.first(&line)
	}
	if c.multiline != nil {
		c.multiline.flushIdle(time.Now())
	}
	err := c.send()
	// Time spent waiting for the queue is no sign that the source is idle.
	c.stamp()
	return err
}

func (c *chain) finish() error {
	if c.container != nil {
		c.container.flush()
	}
	if c.multiline != nil {
		c.multiline.flushAll()
	}
	if c.csv != nil {
		c.csv.finish()
	}
	if c.json != nil {
		c.json.finish()
	}
	return c.send()
}

// floor returns the offset before which all of a stream has been emitted, given that of the lines.
func (c *chain) floor(s stream, framed int64) int64 {
	switch {
	case c.multiline != nil && c.multiline.groups[s].isOpen:
		return c.multiline.groups[s].offset
	case c.container != nil && c.container.partials[s].isOpen:
		return c.container.partials[s].offset
	case c.csv != nil && s == plain && c.csv.raw.isOpen:
		return c.csv.raw.offset
	case c.json != nil && s == plain && c.json.isBehind:
		return c.json.restart.offset
	}
	return max(framed, c.floors[s])
}

func (c *chain) consumed(framed int64) int64 {
	return min(framed, c.floor(plain, framed), c.floor(stdout, framed), c.floor(stderr, framed))
}

// savedState is version 1 of what a file's offset is saved with. docs/storage.md describes it.
type savedState struct {
	Version int `json:"version"`
	// Floors is set where one stream is ahead of another.
	Floors  *[streamCount]int64 `json:"floors,omitempty"`
	CSV     *csvLayout          `json:"csv,omitempty"`
	InArray bool                `json:"in_array,omitempty"`
}

const stateVersion = 1

// State returns what Restore needs to go on from Consumed, such as a CSV header, or nil.
func (d *Decoder) State() []byte {
	c := d.chain
	if c == nil {
		return nil
	}
	var saved savedState
	if c.container != nil {
		floors := [streamCount]int64{c.floor(plain, d.consumed), c.floor(stdout, d.consumed), c.floor(stderr, d.consumed)}
		if floors != [streamCount]int64{d.consumed, d.consumed, d.consumed} {
			saved.Floors = &floors
		}
	}
	if c.csv != nil && (c.csv.layout.Separator != "" || c.csv.layout.Skipped > 0 || c.csv.layout.HasDirectives) {
		saved.CSV = &c.csv.layout
	}
	saved.InArray = c.json != nil && c.json.restart.inArray
	if saved == (savedState{}) {
		return nil
	}
	saved.Version = stateVersion
	text, _ := json.Marshal(saved) // plain data always encodes
	return text
}

// Restore follows Resume, with what State returned at that offset.
func (d *Decoder) Restore(state []byte) error {
	var saved savedState
	if err := json.Unmarshal(state, &saved); err != nil {
		return err
	}
	c := d.chain
	if saved.Version != stateVersion || c == nil || saved.CSV != nil && c.csv == nil {
		return errors.New("it is from another codec, or a newer wasmpipe")
	}
	if saved.Floors != nil {
		c.floors = *saved.Floors
	}
	if saved.CSV != nil {
		c.csv.restore(*saved.CSV)
	}
	if c.json != nil {
		c.json.inArray = saved.InArray
		c.json.restart.inArray = saved.InArray
	}
	return nil
}
