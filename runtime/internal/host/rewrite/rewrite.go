// Package rewrite bounds the time, call stack and tables of a WASM module,
// by adding to its code.
//
// Time: a countdown in a global falls at each turn of a loop, function entry
// and bulk operation, by an amount that grows with the work. When it runs out,
// the module calls an injected import, so that the host can check its deadline.
//
// Call stack: entering a function also costs by the most that its frame can
// take. So the stack grows little between two calls of that import, in which the
// host measures it. The start function becomes an export, for the same reason.
//
// Exceptions become plain control flow first; see exceptions.go.
//
// The guest cannot name any of this: the module is validated first, and the
// additions take indexes that a valid module does not use.
package rewrite

import (
	"bytes"
	"errors"
	"fmt"
)

// Version changes whenever the output for some module does. Caches key on it.
const Version = 6

const (
	// TickModule and TickName name the injected import. It takes and returns nothing.
	TickModule = "wasmpipe:host"
	TickName   = "tick"
	// RefuelName is the injected function that calls it, as stack traces show it.
	RefuelName = "wasmpipe:refuel"
	// StartName is the export that takes the place of a start section. The host must call it before any other.
	StartName = "wasmpipe:start"
)

// Limits on a module. The engine allocates by these counts before it checks them.
const (
	maxModuleBytes  = 128 << 20
	maxTables       = 16
	maxTableEntries = 1 << 19 // in all tables together, also after growing
	maxGlobals      = 10_000
	maxSignature    = 1000 // parameters, or results
	maxLocals       = 50_000
	maxModuleLocals = 4_000_000
)

// Rewrite returns the bounded form of a module. It keeps the names of functions,
// and drops other custom sections. It does not check types itself: once the
// module is known to be within the limits, and before rewriting it, it hands
// it to validate, without its custom sections.
func Rewrite(wasm []byte, validate func([]byte) error) (out []byte, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case refusal:
			out = nil
			err = errors.New(string(p))
		default:
			panic(p)
		}
	}()
	m := parse(bytes.Clone(wasm))
	if m.usesExceptions {
		m = m.withoutExceptions()
	}
	if err := validate(m.encode()); err != nil {
		return nil, fmt.Errorf("invalid WASM module: %w", err)
	}
	m.instrument()
	return m.encode(), nil
}

// refusal is the panic that unwinds the parser to Rewrite.
type refusal string

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

func limit(n, most uint64, what string) {
	if n > most {
		refuse("it has %d %s, above the limit of %d", n, what, most)
	}
}
