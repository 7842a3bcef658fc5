package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// Table holds values read from events: a row for each event, a column for each source.
type Table struct {
	data    []byte
	starts  []uint32 // of each value in data
	columns int
}

func (t *Table) index(data []byte, columns int) {
	starts := t.starts[:0]
	for at := 0; at < len(data); {
		starts = append(starts, uint32(at))
		_, size := abi.SplitHeader(wordAt(data, at))
		at += abi.HeaderSize + size
	}
	t.data, t.starts, t.columns = data, starts, columns
}

// Get returns one value.
func (t *Table) Get(row int, column Column) Value {
	data := t.data[t.starts[row*t.columns+int(column)]:]
	kind, size := abi.SplitHeader(wordAt(data, 0))
	end := abi.HeaderSize + size
	return Value{Kind: kind, Data: data[abi.HeaderSize:end:end]}
}

// Read fills the table from the batch's events as they are now, with the edits
// made so far. The columns are numbered from 0.
func (t *Table) Read(sources ...Source) {
	newRequest().Null()
	t.read(sources)
}

// ReadEvents is Read for the given events, with a row for each.
func (t *Table) ReadEvents(events []Event, sources ...Source) {
	newRequest().Value(Value{Kind: abi.Bytes, Data: reinterpret[byte](events)})
	t.read(sources)
}

func (t *Table) read(sources []Source) {
	for _, source := range sources {
		source.appendTo(&request)
	}
	t.index(mustCall(abi.ServiceRead), len(sources))
}
