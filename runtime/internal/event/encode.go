package event

import "github.com/wasmpipe/wasmpipe/abi"

// AppendJSON appends the event, less its metadata, as compact JSON.
func (e *Event) AppendJSON(dst []byte) []byte { return e.root.appendObject(dst) }

// AppendStored appends the event with its metadata, for Arena.Restore.
func (e *Event) AppendStored(dst []byte) []byte {
	dst = e.AppendJSON(dst)
	metadata := e.Metadata()
	if metadata.Len() == 0 {
		return dst
	}
	dst = dst[:len(dst)-1]
	if e.Fields().Len() > 0 {
		dst = append(dst, ',')
	}
	return append(metadata.AppendJSON(append(dst, `"`+KeyMetadata+`":`...)), '}')
}

// AppendJSON appends v as compact JSON, and a missing value as null.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.kind {
	case abi.String:
		return AppendQuoted(dst, v.text())
	case abi.Number, abi.True, abi.False:
		return append(dst, v.Text()...)
	case abi.Object:
		return v.node().appendObject(dst)
	case abi.Array:
		dst = append(dst, '[')
		for i, f := range v.node().fields {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = f.value.AppendJSON(dst)
		}
		return append(dst, ']')
	}
	return append(dst, "null"...)
}

func (n *node) appendObject(dst []byte) []byte {
	separator := byte('{')
	for i := range n.fields {
		f := &n.fields[i]
		if f.value.kind == abi.Missing {
			continue
		}
		dst = append(appendEscaped(append(dst, separator, '"'), f.key), '"', ':')
		separator = ','
		switch {
		case !f.value.plain:
			dst = f.value.AppendJSON(dst)
		case f.value.kind == abi.String:
			dst = append(append(append(dst, '"'), f.value.text()...), '"')
		default:
			dst = append(dst, f.value.text()...)
		}
	}
	if separator == '{' {
		dst = append(dst, '{')
	}
	return append(dst, '}')
}

// AppendQuoted appends text, which must be valid UTF-8, as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	return append(appendEscaped(append(dst, '"'), text), '"')
}

func appendEscaped(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	for i := 0; ; {
		end := nextSpecial(text, i)
		dst = append(dst, text[i:end]...)
		if end == len(text) {
			return dst
		}
		switch c := text[end]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\r':
			dst = append(dst, '\\', 'r')
		case '\t':
			dst = append(dst, '\\', 't')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		i = end + 1
	}
}
