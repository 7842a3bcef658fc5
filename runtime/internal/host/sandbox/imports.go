package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
)

// Host serves one instance, on the goroutine that calls it. A method aborts
// the guest by panicking with an error, which comes back inside a Fault. The
// guest can call any of them while it starts, before Instantiate has returned.
type Host interface {
	// Receive, Answer and Call are the imports of the module "wasmpipe".
	Receive(ptr uint32)
	Answer(ptr, n uint32)
	Call(namePtr, nameLen, ptr, n uint32) int32
	// Print gets each line of the guest's standard output and error, without
	// its line end. A long line comes in pieces. It must not keep line.
	Print(line []byte)
	// Now is the guest's wall clock.
	Now() time.Time
}

const hostModule = "wasmpipe"

// hostFunc is a function that a guest may import.
type hostFunc struct {
	params, results []api.ValueType
	call            func(i *Instance, guest api.Module, stack []uint64)
}

type instanceKey struct{}

// Call implements api.GoModuleFunction. Every import checks the deadline, as
// the countdown in the guest does not see the time that imports take.
func (f hostFunc) Call(ctx context.Context, guest api.Module, stack []uint64) {
	i := ctx.Value(instanceKey{}).(*Instance)
	i.CheckDeadline()
	f.call(i, guest, stack)
}

func i32s(n int) []api.ValueType { return slices.Repeat([]api.ValueType{api.ValueTypeI32}, n) }

func hostFuncs() map[string]hostFunc {
	return map[string]hostFunc{
		"receive": {i32s(1), nil, func(i *Instance, _ api.Module, s []uint64) {
			i.host.Receive(uint32(s[0]))
		}},
		"answer": {i32s(2), nil, func(i *Instance, _ api.Module, s []uint64) {
			i.host.Answer(uint32(s[0]), uint32(s[1]))
		}},
		"call": {i32s(4), i32s(1), func(i *Instance, _ api.Module, s []uint64) {
			s[0] = api.EncodeI32(i.host.Call(uint32(s[0]), uint32(s[1]), uint32(s[2]), uint32(s[3])))
		}},
	}
}

// tick is the import that the rewriter injects. Like every import it checks the deadline. And
// because it is Go code, the scheduler and the garbage collector can preempt the guest in it.
func tick(i *Instance, _ api.Module, _ []uint64) {
	if fault := i.runningStack.check(i.stackLimit); fault != nil {
		panic(fault)
	}
}

// link checks the module's imports and exports, and gives its runtime the imports.
func (m *Module) link() error {
	wasi, err := wasiFuncs(m.runtime)
	if err != nil {
		return fmt.Errorf("preparing WASI: %w", err)
	}
	offered := map[string]map[string]hostFunc{
		hostModule:         hostFuncs(),
		wasiModule:         wasi,
		rewrite.TickModule: {rewrite.TickName: {nil, nil, tick}},
	}
	for _, def := range m.compiled.ImportedFunctions() {
		if err := checkImport(def, offered); err != nil {
			return err
		}
	}
	m.memory = m.compiled.ExportedMemories()["memory"]
	if m.memory == nil {
		return errors.New(`it does not export its memory as "memory"`)
	}
	m.exports = m.compiled.ExportedFunctions()
	for module, funcs := range offered {
		builder := m.runtime.NewHostModuleBuilder(module)
		for name, f := range funcs {
			builder.NewFunctionBuilder().WithGoModuleFunction(f, f.params, f.results).Export(name)
		}
		if _, err := builder.Instantiate(context.Background()); err != nil {
			return fmt.Errorf("preparing the imports of %s: %w", module, err)
		}
	}
	return nil
}

func checkImport(def api.FunctionDefinition, offered map[string]map[string]hostFunc) error {
	module, name, _ := def.Import()
	f, ok := offered[module][name]
	switch {
	case !ok && module == hostModule:
		return fmt.Errorf("it imports %q, which this wasmpipe does not have: the module may be built for a newer ABI", module+"."+name)
	case !ok:
		return fmt.Errorf("it imports the unknown function %q: only those of %s and %s are offered", module+"."+name, hostModule, wasiModule)
	case !slices.Equal(f.params, def.ParamTypes()) || !slices.Equal(f.results, def.ResultTypes()):
		return fmt.Errorf("it imports %q as %s, but its type is %s", module+"."+name,
			signature(def.ParamTypes(), def.ResultTypes()), signature(f.params, f.results))
	}
	return nil
}

func signature(params, results []api.ValueType) string {
	list := func(types []api.ValueType) string {
		var names []string
		for _, t := range types {
			names = append(names, api.ValueTypeName(t))
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(params) + " -> " + list(results)
}
