package rewrite

import "slices"

// A try, of either form, becomes:
//
//	block            the try's own label
//	  block          where an exception in the body goes
//	    body
//	    br 1
//	  end
//	  if thrown is the first tag: take the exception, and go to its label or run its code
//	  …
//	  br to where an exception goes outside the try
//	end
//
// The whole function is such a body, whose handler returns zeros.

// openScope is a block, loop, if or try of the original. Depths count the blocks that are open in the output.
type openScope struct {
	// target is where a branch to the scope goes, and handler where an exception in it does.
	target, handler uint32
	// op is opTry or opTryTable in the body of one, and opCatch in a clause of the first.
	op      byte
	catches []catch
}

// loweredBody writes one function without exceptions.
type loweredBody struct {
	*lowering
	writer
	depth  uint32
	scopes []openScope
	// firstAdded is the first of the added locals: one for each type of number, and then a v128 for each depth of clauses.
	firstAdded uint32
	vectors    uint32
}

var numberTypes = []byte{typeI32, typeI64, typeF32, typeF64}

func (l *lowering) lower(b body, code []instruction) writer {
	f := &loweredBody{lowering: l, firstAdded: uint32(b.locals), vectors: 1}
	f.open(opBlock, typeVoid)
	f.scopes = []openScope{{target: 0, handler: f.depth}}
	for _, in := range code[:len(code)-1] {
		f.instruction(in)
	}
	f.raw(opReturn, opEnd)
	for _, result := range b.results {
		f.zero(result)
	}
	f.raw(opEnd)

	added := additions{count: uint32(len(numberTypes)) + 1}
	for _, t := range numberTypes {
		added.items.raw(1, t)
	}
	added.items.u32(f.vectors)
	added.items.raw(typeV128)
	locals := section{content: b.declarations}
	locals.extend(added)
	return append(locals.content, f.writer...)
}

func (f *loweredBody) instruction(in instruction) {
	text := f.wasm[in.start:in.end]
	switch in.op {
	case opBlock, opLoop, opIf:
		f.open(text...)
		f.scopes = append(f.scopes, openScope{target: f.depth, handler: f.top().handler})
	case opTry, opTryTable:
		f.beginTry(in)
	case opCatch, opCatchAll:
		f.beginClause(catch{isAll: in.op == opCatchAll, tag: in.arg})
	case opEnd, opDelegate:
		f.end(in)
	case opBr, opBrIf:
		f.branch(in.op, f.scopeAt(in.arg).target)
	case opBrTable:
		labels := f.labels(in, nil)
		f.op(opBrTable, uint32(len(labels)-1))
		for _, label := range labels {
			f.u32(f.depth - f.scopeAt(label).target)
		}
	case opCall, opCallIndirect:
		f.raw(text...)
		if in.op == opCallIndirect || f.mayThrow[in.arg] {
			f.op(opGlobalGet, f.thrown)
			f.branch(opBrIf, f.top().handler)
		}
	case opThrow:
		f.pack(in.arg)
		f.throw()
	case opRethrow:
		f.op(opLocalGet, f.caughtAt(len(f.scopes)-1-int(in.arg)))
		f.throw()
	case opThrowRef:
		f.throw()
	case opRefNull:
		f.zero(byte(in.arg))
	default:
		f.raw(text...)
	}
}

func (f *loweredBody) top() *openScope { return f.scopeAt(0) }

func (f *loweredBody) scopeAt(label uint32) *openScope { return &f.scopes[len(f.scopes)-1-int(label)] }

func (f *loweredBody) open(text ...byte) {
	f.raw(text...)
	f.depth++
}

func (f *loweredBody) close() {
	f.raw(opEnd)
	f.depth--
}

func (f *loweredBody) branch(op byte, to uint32) { f.op(op, f.depth-to) }

func (f *loweredBody) beginTry(in instruction) {
	r := reader{f.wasm, in.start + 1}
	params := f.decodeBlockType(&r)
	f.open(append([]byte{opBlock}, f.wasm[in.start+1:r.pos]...)...)
	scope := openScope{op: in.op, target: f.depth}
	if in.op == opTryTable {
		scope.catches = f.decodeCatches(&r, len(f.scopes))
	}
	f.open(opBlock)
	f.signed(f.handlerType(params))
	scope.handler = f.depth
	f.scopes = append(f.scopes, scope)
}

// handlerType returns a block type, as the signed number that encodes it.
func (l *lowering) handlerType(params []byte) int64 {
	if len(params) == 0 {
		return typeVoid - 0x80
	}
	if _, isKnown := l.handlerTypes[string(params)]; !isKnown {
		l.handlerTypes[string(params)] = l.addType(signature{params: params})
	}
	return int64(l.handlerTypes[string(params)])
}

// leavePart ends the body or a clause of the innermost try.
func (f *loweredBody) leavePart() {
	scope := f.top()
	if scope.op == 0 {
		refuse("invalid WASM module: a catch or delegate stands outside a try")
	}
	f.branch(opBr, scope.target)
	f.close()
	scope.handler = f.scopeAt(1).handler
}

func (f *loweredBody) beginClause(c catch) {
	f.leavePart()
	f.top().op = opCatch
	f.beginCatching(c)
	f.op(opGlobalGet, f.exception)
	f.op(opLocalSet, f.caughtAt(len(f.scopes)-1))
}

// beginCatching opens a block that runs if the clause matches, and takes the exception, leaving its values on the stack.
func (f *loweredBody) beginCatching(c catch) {
	if c.isAll {
		f.open(opBlock, typeVoid)
	} else {
		f.op(opGlobalGet, f.thrown)
		f.i32(int(c.tag) + 1)
		f.open(opI32Eq, opIf, typeVoid)
		for _, value := range f.lanes[c.tag] {
			f.op(opGlobalGet, f.exception)
			f.raw(opVector, value.extract, value.index)
		}
	}
	if c.givesRef {
		f.op(opGlobalGet, f.exception)
	}
	f.i32(0)
	f.op(opGlobalSet, f.thrown)
}

func (f *loweredBody) end(in instruction) {
	scope := f.top()
	if scope.op != 0 || in.op == opDelegate {
		f.leavePart()
		for _, c := range scope.catches {
			f.beginCatching(c)
			f.branch(opBr, f.scopeAt(c.label+1).target)
			f.close()
		}
		if in.op == opDelegate {
			scope.handler = f.scopeAt(in.arg + 1).handler
		}
		f.branch(opBr, scope.handler)
	}
	f.close()
	f.scopes = f.scopes[:len(f.scopes)-1]
}

// caughtAt returns the local that holds the exception of a clause, which is at that place in scopes.
func (f *loweredBody) caughtAt(place int) uint32 {
	if f.scopes[place].op != opCatch {
		refuse("invalid WASM module: a rethrow names a label that is no catch")
	}
	f.vectors = max(f.vectors, uint32(place)+1)
	return f.vector() + uint32(place)
}

// vector is a local for passing use. It is that of the function's own scope, which is never a clause.
func (f *loweredBody) vector() uint32 { return f.firstAdded + uint32(len(numberTypes)) }

// pack turns a tag's values on the stack into an exception.
func (f *loweredBody) pack(tag uint32) {
	f.zero(typeV128)
	f.i32(int(tag) + 1)
	f.raw(opVector, vectorExtractI32+1, 0)
	for _, value := range slices.Backward(f.lanes[tag]) {
		number := f.firstAdded + uint32(slices.Index(numberTypes, value.valueType))
		f.op(opLocalSet, f.vector())
		f.op(opLocalSet, number)
		f.op(opLocalGet, f.vector())
		f.op(opLocalGet, number)
		f.raw(opVector, value.extract+1, value.index)
	}
}

// throw sends the exception on the stack on its way. A null one traps.
func (f *loweredBody) throw() {
	f.op(opGlobalSet, f.exception)
	f.op(opGlobalGet, f.exception)
	f.raw(opVector, vectorExtractI32, 0)
	f.op(opGlobalSet, f.thrown)
	f.op(opGlobalGet, f.thrown)
	f.branch(opBrIf, f.top().handler)
	f.raw(opUnreachable)
}
