package rewrite

// Skeleton returns the output of Rewrite with a trap in place of each function's
// body. That is all that an engine needs once it has the module's native code.
func Skeleton(rewritten []byte) []byte {
	return replaceSection(rewritten, codeSection, func(code reader) (content writer) {
		bodies := code.u32()
		content.u32(bodies)
		for range bodies {
			content.sized([]byte{0, opUnreachable, opEnd})
		}
		return content
	})
}

// SplitData returns the output of Rewrite without its data, and the start of memory as that data would leave it.
// It returns no memory, and the module as it is, if the data ends past maxBytes or is not plainly laid out.
func SplitData(rewritten []byte, maxBytes int) (wasm, memory []byte) {
	isNamedByCode := false
	replaceSection(rewritten, dataCountSection, func(reader) writer {
		isNamedByCode = true
		return nil
	})
	wasm = replaceSection(rewritten, dataSection, func(data reader) writer {
		for _, s := range plainSegments(data.data[data.pos:]) {
			if s.offset < int64(len(memory)) || s.offset+int64(len(s.content)) > int64(maxBytes) {
				memory = nil
				break
			}
			memory = append(append(memory, make([]byte, int(s.offset)-len(memory))...), s.content...)
		}
		return writer{0} // no segments
	})
	if isNamedByCode || len(memory) == 0 {
		return rewritten, nil
	}
	return wasm, memory
}

func replaceSection(wasm []byte, wanted byte, replace func(content reader) writer) []byte {
	w := writer(header)
	for r := (reader{wasm, len(header)}); r.more(); {
		id := r.byte()
		part := r.part()
		content := writer(part.data[part.pos:])
		if id == wanted {
			content = replace(part)
		}
		w.raw(id)
		w.sized(content)
	}
	return w
}
