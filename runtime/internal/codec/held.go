package codec

import "github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"

// Held returns how many bytes the decoder has of events that are not yet whole.
func (d *Decoder) Held() int {
	size := len(d.partial.start)
	d.eachGrowing(func(h *held, isOpen bool) {
		if isOpen {
			size += len(h.text)
		}
	})
	return size
}

// Trim frees the spare room that earlier events have left in the decoder's buffers.
func (d *Decoder) Trim() {
	d.partial.start = append([]byte(nil), d.partial.start...)
	d.chunk = record.Chunk{}
	d.text = nil
	d.eachGrowing(func(h *held, isOpen bool) {
		if isOpen {
			h.text = append([]byte(nil), h.text...)
		} else {
			h.text = nil
		}
	})
	if d.chain == nil {
		return
	}
	d.chain.out = record.Chunk{}
	if d.chain.container != nil {
		d.chain.container.docker.parts = nil
	}
	if csv := d.chain.csv; csv != nil && !csv.raw.isOpen {
		csv.row = csvRow{}
	}
}

// eachGrowing visits every place where the chain joins an event from parts.
func (d *Decoder) eachGrowing(visit func(h *held, isOpen bool)) {
	c := d.chain
	if c == nil {
		return
	}
	for s := range streamCount {
		if c.container != nil {
			visit(&c.container.partials[s], c.container.partials[s].isOpen)
		}
		if c.multiline != nil {
			visit(&c.multiline.groups[s].held, c.multiline.groups[s].isOpen)
		}
	}
	if c.csv != nil {
		visit(&c.csv.raw, c.csv.raw.isOpen)
	}
	if c.json != nil {
		visit(&c.json.value, c.json.state != betweenValues)
	}
}
