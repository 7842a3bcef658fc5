package dlq

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// Letter is an event that could not be processed, with where and why.
type Letter struct {
	Event     []byte   // JSON object, @metadata included
	Plugin    string   // id of the plugin that failed it
	Name      string   // name of that plugin
	Kind      string   // "filter", "output", or "" if not yet processed
	Routes    []string // opaque ids
	Reason    string
	Time      time.Time // read back in UTC
	Exhausted bool      // retries ran out, so the sweeper may offer it again
	// Key is a stable identity of the plugin, and Guard describes the conditions under which it
	// got the event. Both are opaque here, and empty in letters that were stored without them.
	Key, Guard string
}

const (
	letterVersion = 1
	flagExhausted = 1
)

var errMalformed = errors.New("malformed dead letter")

func appendLetter(b []byte, l *Letter) []byte {
	var flags byte
	if l.Exhausted {
		flags = flagExhausted
	}
	b = append(b, letterVersion, flags)
	b = binary.AppendUvarint(b, uint64(l.Time.Unix()))
	b = binary.AppendUvarint(b, uint64(l.Time.Nanosecond()))
	for _, s := range [...]string{l.Plugin, l.Name, l.Kind, l.Reason} {
		b = appendField(b, s)
	}
	b = binary.AppendUvarint(b, uint64(len(l.Routes)))
	for _, s := range l.Routes {
		b = appendField(b, s)
	}
	b = appendField(b, l.Event)
	if l.Key != "" || l.Guard != "" {
		b = appendField(b, l.Key)
		b = appendField(b, l.Guard)
	}
	return b
}

func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

// decodeLetter returns a letter that shares no memory with b. It ignores bytes
// after the fields that it knows, which leaves room for more optional ones.
func decodeLetter(b []byte) (Letter, error) {
	if len(b) < 2 || b[0] == 0 {
		return Letter{}, errMalformed
	}
	if b[0] > letterVersion {
		return Letter{}, fmt.Errorf("dead letter %w: it has format %d, and this one reads up to %d",
			seglog.ErrNewerFormat, b[0], letterVersion)
	}
	d := decoder{rest: b[2:]}
	l := Letter{Exhausted: b[1]&flagExhausted != 0}
	l.Time = time.Unix(int64(d.number()), int64(d.number())).UTC()
	for _, s := range [...]*string{&l.Plugin, &l.Name, &l.Kind, &l.Reason} {
		*s = string(d.field())
	}
	for n := d.number(); n > 0 && !d.failed; n-- {
		l.Routes = append(l.Routes, string(d.field()))
	}
	l.Event = slices.Clone(d.field())
	if len(d.rest) > 0 {
		l.Key = string(d.field())
		l.Guard = string(d.field())
	}
	if d.failed {
		return Letter{}, errMalformed
	}
	return l, nil
}

type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.failed = true
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) field() []byte {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.failed = true
		return nil
	}
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}
