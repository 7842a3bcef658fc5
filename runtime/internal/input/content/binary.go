package content

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

const (
	sampleSize = 1024
	// widestUnit is the size of a UTF-16 code unit, which a sample must not start inside.
	widestUnit = 2
)

var binarySkipped = problem.Kind{
	Code: "binary_files_skipped", Unit: "files",
	Summary: "files were skipped, because they do not hold text",
	Advice:  "leave them out with exclude, or set the codec's charset if they are UTF-16",
}

// Sample is the beginning of a file's content.
type Sample struct {
	// Offset is where Data starts: past the NULs that lead a file which was
	// truncated under a writer that does not append.
	Offset int64
	// Data is empty if the file has nothing but NULs.
	Data []byte
}

// ReadSample reads from the start of r. It returns what it got even along with an error.
func ReadSample(ctx context.Context, r io.Reader) (Sample, error) {
	var sample Sample
	buffer := make([]byte, sampleSize)
	for ctx.Err() == nil {
		data, err := fill(r, buffer)
		zeros := len(data) - len(bytes.TrimLeft(data, "\x00"))
		if zeros < len(data) {
			zeros -= zeros % widestUnit
		}
		sample.Offset += int64(zeros)
		sample.Data = data[zeros:min(len(data), zeros+sampleSize)]
		switch {
		case errors.Is(err, io.EOF):
			return sample, nil
		case err != nil:
			return sample, err
		case len(sample.Data) > 0:
			rest, _ := fill(r, make([]byte, sampleSize-len(sample.Data))) // whoever reads the file meets the error again
			sample.Data = append(sample.Data, rest...)
			return sample, nil
		}
		if len(buffer) == sampleSize {
			buffer = make([]byte, 64*sampleSize)
		}
	}
	return sample, ctx.Err()
}

// fill is io.ReadFull, except that it keeps io.EOF apart from a decompressor's io.ErrUnexpectedEOF.
func fill(r io.Reader, buffer []byte) (data []byte, err error) {
	size := 0
	for size < len(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[size:])
		size += n
	}
	return buffer[:size], err
}

// IsBinary reports whether the sample is no text in the charset that decoding would read it in.
// Bytes that are invalid there are no evidence, since text in an undeclared charset has many.
func (s Sample) IsBinary(decoding *codec.Decoding) bool {
	text, delimiter := decoding.Preview(s.Data)
	if !strings.Contains(delimiter, "\x00") && hasPaddedFields(text, delimiter) {
		return true
	}
	count, distinct := countOddities(text, delimiter)
	// Nearly a tenth of random bytes are such characters. Text that has as many uses one or two, as separators.
	if distinct >= 6 && count*25 >= utf8.RuneCountInString(text) {
		return true
	}
	// Some signatures, such as "BM", could as well begin a line of text.
	mediaType := http.DetectContentType(s.Data)
	isKnown := !strings.HasPrefix(mediaType, "text/") && mediaType != "application/octet-stream" || isCompressed(s.Data)
	return mediaType == "application/pdf" || isKnown && count > 0
}

// hasPaddedFields looks for several runs of NULs within one line, as in wtmp or a tar header. A power cut leaves only one.
func hasPaddedFields(text, delimiter string) bool {
	if strings.Count(text, "\x00")*8 < utf8.RuneCountInString(text) {
		return false
	}
	mostPieces := 2
	if !strings.Contains(text, delimiter) && strings.HasSuffix(text, "\x00") {
		mostPieces = 1
	}
	for line := range strings.SplitSeq(text, delimiter) {
		if pieces := strings.FieldsFunc(line, func(r rune) bool { return r == 0 }); len(pieces) > mostPieces {
			return true
		}
	}
	return false
}

// countOddities counts the control characters, other than NUL, that terminals and text files have no use for.
func countOddities(text, delimiter string) (count, distinct int) {
	seen := map[rune]bool{}
	for _, r := range text {
		// Random bytes that are read as UTF-16 give private characters, and hardly any controls.
		isOdd := r < ' ' || unicode.Is(unicode.Co, r)
		if isOdd && !strings.ContainsRune("\x00\a\b\t\n\v\f\r\x1b"+delimiter, r) {
			seen[r] = true
			count++
		}
	}
	return count, len(seen)
}

// ReportBinary says that a file is skipped. The list of problems logs only the first, so this names each.
func ReportBinary(path string, log zerolog.Logger, problems problem.Reporter) {
	log.Warn().Str("path", path).Msg("Skipped a binary file")
	problems.Lose(binarySkipped, 1, path)
}
