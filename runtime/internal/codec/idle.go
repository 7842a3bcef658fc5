package codec

import "time"

// eachWaiting visits the events that end if no more text comes for them, each with how long that takes.
func (c *chain) eachWaiting(visit func(h *held, idle time.Duration)) {
	for s := range streamCount {
		if c.container != nil && c.container.partials[s].isOpen {
			visit(&c.container.partials[s], partialIdle)
		}
		if c.multiline != nil && c.multiline.groups[s].isOpen {
			visit(&c.multiline.groups[s].held, c.multiline.idle)
		}
	}
}

// stamp starts the wait of the events that have just grown.
func (c *chain) stamp() {
	c.eachWaiting(func(h *held, _ time.Duration) {
		if h.grown.IsZero() {
			h.grown = time.Now()
		}
	})
}

// FlushAt reports when FlushIdle will have something to emit, if no more text comes. Without that, the time is zero.
func (d *Decoder) FlushAt() (at time.Time, ok bool) {
	if d.chain == nil {
		return at, false
	}
	d.chain.eachWaiting(func(h *held, idle time.Duration) {
		if due := h.grown.Add(idle); at.IsZero() || due.Before(at) {
			at = due
		}
	})
	return at, !at.IsZero()
}

// FlushIdle emits the multiline events and containers' partial lines that have waited long enough for more.
func (d *Decoder) FlushIdle(now time.Time) error {
	c := d.chain
	if c == nil {
		return nil
	}
	for s := range streamCount {
		if c.container != nil && c.container.partials[s].hasWaited(partialIdle, now) {
			c.container.release(&c.container.partials[s])
		}
	}
	if c.multiline != nil {
		c.multiline.flushIdle(now)
	}
	err := c.send()
	c.stamp()
	return err
}

// Flush emits all multiline events. Unlike Finish, it keeps what is plainly unfinished, such as half a line.
func (d *Decoder) Flush() error {
	if d.chain == nil || d.chain.multiline == nil {
		return nil
	}
	d.chain.multiline.flushAll()
	return d.chain.send()
}
