package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// Database is a file in MaxMind's format. The host holds it once for all plugins, and reads it again when it changes.
type Database struct {
	handle uint32
	// Type is what the file calls itself, such as GeoLite2-City.
	Type string
}

// OpenDatabase opens a file that an option grants. Call it while configuring.
func OpenDatabase(path string) (Database, error) {
	newRequest().String(path)
	reply, err := call(abi.ServiceMMDBOpen)
	if err != nil {
		return Database{}, err
	}
	return Database{reply.handle(), reply.next().String()}, nil
}

// RecordPath stands in a shape for the value that keys lead to in a record. In an array, "0" is the first item and "-1" the last.
func RecordPath(keys ...string) Value {
	var b Builder
	for _, key := range keys {
		b.String(key)
	}
	return Value{Kind: abi.Path, Data: b}
}

// Records is a database whose records come in a shape.
type Records struct{ handle uint32 }

// Bind takes a shape: a RecordPath; an array of strings and paths, which are joined as text; or an
// object of shapes. What a record has nothing for is left out. Call it while configuring.
func (d Database) Bind(shape Value) (Records, error) {
	r := newRequest()
	r.Handle(d.handle)
	r.Value(shape)
	reply, err := call(abi.ServiceMMDBBind)
	if err != nil {
		return Records{}, err
	}
	return Records{reply.handle()}, nil
}

// Record is what a database has for an address.
type Record struct {
	// Value is Missing if the text was no address, and Null if the database has nothing for it.
	Value Value
	// Bits is the prefix length of the address's network.
	Bits int
}

// Lookup appends the record of each address to records. They last until the next Lookup or Cache.Get.
func (d Records) Lookup(records []Record, addresses [][]byte) []Record {
	r := newRequest()
	r.Handle(d.handle)
	appendTexts(r, addresses)
	for reply := mustCallWith(abi.ServiceMMDBLookup, receiveLatest); len(reply) > 0; {
		// This is next written out for a value and an Int, since a call costs a Go guest more than the work.
		kind, size := abi.SplitHeader(wordAt(reply, 0))
		end := abi.HeaderSize + size
		records = append(records, Record{Value{Kind: kind, Data: reply[abi.HeaderSize:end:end]}, int(wordAt(reply, end+abi.HeaderSize))})
		reply = reply[end+abi.HeaderSize+8:]
	}
	return records
}
