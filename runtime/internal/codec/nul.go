package codec

import (
	"bytes"
	"fmt"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// A power cut leaves a run of NULs in place of what a file had not yet synced,
// and truncating a file under a writer that does not append leaves one at its
// start. NULs are skipped where a line would begin, and a long run ends a line,
// unless a container printed it: see nul_cri.go.

// minGap is how many NULs in a row end a line. Fewer may be part of the message.
const minGap = 8

var gapFound = problem.Kind{
	Code: "input_gaps_skipped", Unit: "bytes",
	Summary: "runs of NUL bytes were skipped, as a power cut leaves them in a file",
	Advice:  "expect events to be missing there",
}

// frameAroundNULs is frame for any bytes. It counts a run of NULs in d.nuls until it sees where that ends.
func (d *Decoder) frameAroundNULs(data []byte) error {
	for len(data) > 0 {
		if d.nuls == 0 {
			start := d.findNULs(data)
			if start < 0 {
				return d.frame(data)
			}
			if err := d.frame(data[:start]); err != nil {
				return err
			}
			data = data[start:]
		}
		if len(d.afterNULs) == 0 {
			count := leadingNULs(data)
			d.nuls += int64(count)
			data = data[count:]
		}
		if len(data) == 0 {
			break
		}
		if d.mayHavePrintedNULs() {
			var isEnough bool
			if data, isEnough = d.lookPastNULs(data); !isEnough {
				break
			}
		}
		if err := d.endNULs(); err != nil {
			return err
		}
	}
	return nil
}

// findNULs returns the start of the first run that may have to be skipped, or -1.
func (d *Decoder) findNULs(data []byte) int {
	if d.decoding.delimitsByNUL {
		return -1
	}
	unit := d.charset.unit
	delimiter := d.charset.delimiter
	for start := 0; ; {
		i := bytes.IndexByte(data[start:], 0)
		if i < 0 {
			return -1
		}
		start += i
		if (d.partial.size+int64(start))%int64(unit) != 0 {
			start++ // it is the second half of a UTF-16 unit
			continue
		}
		count := leadingNULs(data[start:])
		mayStartLine := start < len(delimiter) || bytes.HasSuffix(data[:start], delimiter) || d.streamsJSON()
		if start+count == len(data) || count >= minGap*unit || count >= unit && mayStartLine {
			return start
		}
		start += count
	}
}

func leadingNULs(data []byte) int { return len(data) - len(bytes.TrimLeft(data, "\x00")) }

// endNULs skips the run that has been counted, or passes it on if it is part of a line.
func (d *Decoder) endNULs() error {
	unit := int64(d.charset.unit)
	kept := d.nuls
	d.nuls = 0
	after := d.afterNULs
	d.afterNULs = nil
	isPrinted := len(after) > 0 && !hasCRIHeader(after)
	isGap := kept >= minGap*unit && !isPrinted
	isInLine := d.partial.size > 0 || d.streamsJSON() && d.chain.json.state != betweenValues
	if isGap && isInLine {
		if err := d.breakLine(); err != nil {
			return err
		}
	}
	if isGap || !isInLine {
		skipped := kept - kept%unit // an odd byte begins the next character
		if isGap && d.consumed > 0 {
			d.decoding.Problems.Lose(gapFound, skipped, fmt.Sprintf("at offset %d%s", d.consumed, d.origin()))
		}
		d.consumed += skipped
		kept -= skipped
	}
	return d.frame(append(make([]byte, kept), after...))
}

// breakLine emits what there is of the current line, or JSON value.
func (d *Decoder) breakLine() error {
	if !d.streamsJSON() {
		return d.emitPartial(0)
	}
	d.chain.json.release()
	d.chain.json.settle()
	return d.chain.send()
}
