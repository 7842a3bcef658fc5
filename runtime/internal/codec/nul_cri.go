package codec

import "bytes"

// containerd and CRI-O write a container's NULs as they are, while Docker escapes them.
// So a long run in the text of a CRI line is kept, unless it looks like a hole in the file:
// the stream ends in it, a new line's header follows it, or it has a hole's size and place.

const (
	// maxPrintedNULs is the most text that containerd puts in a line by default. CRI-O puts less.
	maxPrintedNULs = 16 << 10
	// sectorSize divides the size of any file system's blocks.
	sectorSize = 512
	// maxCRIHeader has room for a time with nanoseconds and a zone, a stream and the flags.
	maxCRIHeader = 64
)

// mayHavePrintedNULs reports whether only what follows the run that has been counted can show it to be a gap.
func (d *Decoder) mayHavePrintedNULs() bool {
	readsCRI := d.decoding.container == criFormat || d.decoding.container == eitherFormat
	if !readsCRI || d.charset.unit != 1 || d.decoding.delimiter != defaultDelimiter {
		return false
	}
	end := d.consumed + d.partial.size + d.nuls
	isUnwrittenBlock := d.nuls >= sectorSize && end%sectorSize == 0
	return d.nuls >= minGap && d.nuls <= maxPrintedNULs && !isUnwrittenBlock && hasCRIHeader(d.partial.start)
}

// lookPastNULs moves the first bytes of data to d.afterNULs, and reports whether that now has all that could be a header.
func (d *Decoder) lookPastNULs(data []byte) (rest []byte, isEnough bool) {
	size := min(len(data), maxCRIHeader-len(d.afterNULs))
	end := bytes.IndexAny(data[:size], "\n\x00")
	switch {
	case end >= 0 && data[end] == '\n':
		size = end + 1
	case end >= 0:
		size = end // it begins the next run
	}
	d.afterNULs = append(d.afterNULs, data[:size]...)
	return data[size:], end >= 0 || len(d.afterNULs) == maxCRIHeader
}

// hasCRIHeader reports whether text begins with a whole header, up to the space that ends it.
func hasCRIHeader(text []byte) bool {
	line := item{text: text[:min(len(text), maxCRIHeader)]}
	spaces := bytes.Count(line.text, []byte(" "))
	_, ok := parseCRI(&line)
	return ok && spaces >= 3
}
