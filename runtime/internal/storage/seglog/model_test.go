package seglog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

var seeds = flag.Int("seeds", 150, "histories that TestModel tries")

// fate is what the log has promised about a record.
type fate int

const (
	unsynced fate = iota // appended by this process; no promise yet
	doubtful             // may or may not be read
	kept                 // must be read
	released             // must not be read, until a crash
	gone                 // must never be read
)

type modelRecord struct {
	data []byte
	pos  Pos
	fate fate
	seen bool // by the long-lived cursor
}

type model struct {
	*testing.T
	rng     *rand.Rand
	fs      *fakeFS
	log     *Log
	cursor  *Cursor
	last    int // id that cursor returned last
	held    map[int]Ref
	records []*modelRecord
}

func TestModel(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &model{T: t, rng: rand.New(rand.NewPCG(seed, 2)), fs: newFakeFS(seed)}
			m.fs.failOneIn = []int{0, 60, 12}[seed%3]
			m.restart()
			for range 300 {
				m.step()
			}
			m.finish()
		})
	}
}

func (m *model) step() {
	switch n := m.rng.IntN(100); {
	case m.fs.dead:
		m.restart()
	case n < 35:
		m.append()
	case n < 48:
		m.sync()
	case n < 63:
		m.read()
	case n < 80:
		m.release()
	case n < 87:
		m.checkpointed(m.log.Checkpoint())
	case n < 91:
		m.checkpointed(m.log.Compact(int64(m.rng.IntN(2000))))
	case n < 93:
		m.verify()
	case n < 95:
		m.fs.capacity = m.rng.IntN(2) * (1 + m.fs.used() + m.rng.IntN(3000))
	case n < 96:
		m.checkpointed(m.log.Close())
		m.restart()
	default:
		m.fs.dieIn = 1 + m.rng.IntN(12)
	}
}

func (m *model) become(from, to fate) {
	for _, r := range m.records {
		if r.fate == from {
			r.fate = to
		}
	}
}

func (m *model) restart() {
	m.become(unsynced, doubtful)
	m.become(released, doubtful)
	if m.rng.IntN(3) > 0 {
		m.fs.powerLoss()
	}
	m.fs.dead, m.fs.dieIn = false, m.rng.IntN(4)/3*m.rng.IntN(10) // at times, die in recovery
	var err error
	noFalseAlarm := func(d Damage) {
		if d.Missing && d.Records > 0 {
			m.Errorf("no file was removed, but Open reported %+v", d)
		}
	}
	if m.log, err = load(Options{FS: m.fs, SegmentBytes: headerBytes + 6000, Reserve: true, OnDamage: noFalseAlarm}); err != nil {
		m.Fatalf("opening: %v", err)
	}
	m.cursor, m.last, m.held = m.log.Cursor(), -1, map[int]Ref{}
	for _, r := range m.records {
		r.seen = false
	}
	if m.rng.IntN(2) == 0 {
		m.verify()
	}
}

func (m *model) append() {
	id, size := len(m.records), 4+m.rng.IntN(1200)
	if m.rng.IntN(40) == 0 {
		size += copyLimit
	}
	r := &modelRecord{data: bytes.Repeat([]byte{byte(id) | 1}, size)}
	binary.LittleEndian.PutUint32(r.data, uint32(id))
	var err error
	if r.pos, err = m.log.Append(r.data, uint32(id%7)); err != nil {
		r.fate = gone
	}
	m.records = append(m.records, r)
}

// sync acts for a writer that waits on some of the latest records.
func (m *model) sync() {
	var waiting []*modelRecord
	for _, r := range m.records {
		if r.fate == unsynced {
			waiting = append(waiting, r)
		}
	}
	if len(waiting) == 0 {
		return
	}
	waiting = waiting[m.rng.IntN(2)*m.rng.IntN(len(waiting)):]
	outcome := kept
	if m.log.Sync(waiting[0].pos) != nil {
		outcome = doubtful
	}
	for _, r := range waiting {
		r.fate = outcome
	}
}

// next returns the id of a cursor's next record, or -1.
func (m *model) next(c *Cursor, after int) (int, Ref) {
	ref, data, err := c.Next()
	if errors.Is(err, io.EOF) {
		return -1, ref
	} else if err != nil {
		m.Fatalf("reading: %v", err)
	}
	id := int(binary.LittleEndian.Uint32(data))
	if r := m.records[id]; id <= after || r.fate >= released || !bytes.Equal(data, r.data) || ref.Weight() != uint32(id%7) {
		m.Fatalf("read record %d with fate %d after %d, or read it wrongly", id, r.fate, after)
	}
	return id, ref
}

func (m *model) read() {
	for range 4 {
		id, ref := m.next(m.cursor, m.last)
		passed := m.records
		if id >= 0 {
			m.last, m.held[id], m.records[id].seen, passed = id, ref, true, passed[:id]
		}
		for i, r := range passed {
			if r.fate == kept && !r.seen {
				m.Fatalf("the cursor passed over record %d", i)
			}
		}
	}
}

func (m *model) release() {
	for id, r := range m.records {
		if ref, ok := m.held[id]; ok && m.rng.IntN(4) == 0 {
			if !m.log.Release(ref) || m.log.Release(ref) {
				m.Fatalf("record %d was not released exactly once", id)
			}
			r.fate = released
			delete(m.held, id)
		}
	}
}

func (m *model) checkpointed(err error) {
	if err == nil {
		m.become(released, gone)
	}
}

// verify reads the whole log with a new cursor.
func (m *model) verify() (refs []Ref) {
	_ = m.log.Sync(m.log.End()) // so that the totals hold no unreadable record
	var totals Totals
	seen, c := map[int]bool{}, m.log.Cursor()
	for id, ref := m.next(c, -1); id >= 0; id, ref = m.next(c, id) {
		seen[id], refs = true, append(refs, ref)
		totals.add(Totals{1, int64(len(m.records[id].data)) + RecordOverhead, int64(id % 7)})
	}
	for id, r := range m.records {
		if r.fate == kept && !seen[id] {
			m.Fatalf("record %d is lost", id)
		}
	}
	if got := m.log.Outstanding(); got != totals {
		m.Fatalf("Outstanding() = %+v, but read %+v", got, totals)
	}
	return refs
}

// finish checks that the log works once the faults end, and drains to nothing.
func (m *model) finish() {
	if m.fs.dead {
		m.restart()
	}
	m.fs.failOneIn, m.fs.capacity, m.fs.dieIn, m.fs.dead = 0, 0, 0, false
	m.append()
	if r := m.records[len(m.records)-1]; r.fate == gone || m.log.Sync(r.pos) != nil {
		m.Fatal("the log did not recover from its faults")
	}
	for _, ref := range m.verify() {
		m.log.Release(ref)
	}
	must(m.T, m.log.Close())
	for name := range m.fs.durable {
		if _, ok := parseSegmentName(name); ok {
			m.Fatalf("%s outlived its records", name)
		}
	}
}
