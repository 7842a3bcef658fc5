package journal

import (
	"strconv"
	"strings"
)

// cursor is journalctl's name for an entry, such as "s=81…;i=5;b=11…;m=3ed;t=60…;x=25…".
// systemd does not promise that form, so a part that is absent only means that less can be told.
type cursor string

func (c cursor) part(key string) string {
	for part := range strings.SplitSeq(string(c), ";") {
		if name, value, _ := strings.Cut(part, "="); name == key {
			return value
		}
	}
	return ""
}

func (c cursor) number(key string) uint64 {
	n, _ := strconv.ParseUint(c.part(key), 16, 64)
	return n
}

// micros returns the entry's time, in microseconds of Unix time.
func (c cursor) micros() uint64 { return c.number("t") }

// atTime returns a cursor for the first entry that is no older than c's.
func (c cursor) atTime() cursor { return cursor("t=" + strconv.FormatUint(c.micros(), 16)) }

func (c cursor) shares(key string, other cursor) bool {
	part := c.part(key)
	return part != "" && part == other.part(key)
}

func (c cursor) isSameBoot(other cursor) bool { return c.shares("b", other) }

// isSameEntry also knows an entry that was renumbered, as by journald's flush from /run to /var.
func (c cursor) isSameEntry(other cursor) bool {
	return c == other || !c.shares("s", other) && c.isSameBoot(other) && c.shares("t", other) && c.shares("x", other)
}

// distanceTo returns 1 for the very next entry of c's sequence, and 0 for one that is not later in that sequence.
func (c cursor) distanceTo(later cursor) int64 {
	from, to := c.number("i"), later.number("i")
	if to <= from || !c.shares("s", later) {
		return 0
	}
	return int64(to - from)
}
