package rewrite

// Skeleton returns the output of Rewrite with a trap in place of each function's
// body. That is all that an engine needs once it has the module's native code.
func Skeleton(rewritten []byte) []byte {
	w := writer(header)
	for r := (reader{rewritten, len(header)}); r.more(); {
		id := r.byte()
		part := r.part()
		content := writer(part.data[part.pos:])
		if id == codeSection {
			bodies := part.u32()
			content = nil
			content.u32(bodies)
			for range bodies {
				content.sized([]byte{0, opUnreachable, opEnd})
			}
		}
		w.raw(id)
		w.sized(content)
	}
	return w
}
