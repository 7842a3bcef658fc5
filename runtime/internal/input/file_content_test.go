package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/rs/zerolog"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// acknowledger lets offsets move.
type acknowledger struct{ sink }

func (a *acknowledger) Push(c *record.Chunk) error {
	if c.Done != nil {
		defer c.Done(nil)
	}
	return a.sink.Push(c)
}

type fileResult struct {
	lines []string
	codes []string
	err   error
}

// readBothWays reads one file with and without offsets, which takes different code.
func readBothWays(t *testing.T, data, charset string, check func(fileResult)) {
	t.Helper()
	for _, resume := range []string{"false", "true"} {
		var problems problem.List
		s := settings("file", `{"mode":"read","path":["*"],"resume":`+resume+`}`)
		s.Dir = tree(t, map[string]string{"app.log": data})
		s.StateDir = t.TempDir()
		s.Problems = problems.For("main", "file", zerolog.Nop())
		s.Codecs = []codec.Spec{{Name: "line", Options: settings("", `{"charset":"`+charset+`"}`).Options}}
		got := &acknowledger{}
		result := fileResult{err: open(t, s).Run(t.Context(), got)}
		result.lines = got.lines
		for _, p := range problems.Current() {
			result.codes = append(result.codes, p.Code)
		}
		check(result)
	}
}

// made returns what write writes. Its writers fail only if the buffer does.
func made(write func(io.Writer)) string {
	var out bytes.Buffer
	write(&out)
	return out.String()
}

func writeAndClose(w io.WriteCloser, text string) {
	_, _ = io.WriteString(w, text)
	w.Close()
}

func TestCompressedFilesAreKnownByContent(t *testing.T) {
	const text = "one\ntwo\n"
	// Go has no bzip2 compressor.
	bzip2, _ := hex.DecodeString("425a6839314159265359a7142b77000002c180001002018480200021800c0238f51b8bb9229c2848538a15bb80")
	for name, data := range map[string]string{
		"gzip":  gzipped(text),
		"bzip2": string(bzip2),
		"lz4":   made(func(out io.Writer) { writeAndClose(lz4.NewWriter(out), text) }),
		"zstd": made(func(out io.Writer) {
			w, _ := zstd.NewWriter(out)
			writeAndClose(w, text)
		}),
		"xz": made(func(out io.Writer) {
			w, _ := xz.NewWriter(out)
			writeAndClose(w, text)
		}),
	} {
		readBothWays(t, data+data, "UTF-8", func(got fileResult) {
			if !slices.Equal(got.lines, []string{"one", "two", "one", "two"}) || got.err != nil || got.codes != nil {
				t.Errorf("%s: %+v", name, got)
			}
		})
		readBothWays(t, data[:len(data)/2], "UTF-8", func(got fileResult) {
			if got.err == nil || !slices.Equal(got.codes, []string{"file_unreadable"}) {
				t.Errorf("half of %s: %+v", name, got)
			}
		})
		for size := 10; size < len(data); size++ {
			r, err := decompressed(strings.NewReader(data[:size]))
			if err == nil {
				_, err = io.ReadAll(r)
			}
			if err == nil || errors.Is(err, io.EOF) {
				t.Errorf("%s, cut to %d of %d bytes: %v", name, size, len(data), err)
			}
		}
	}
}

func TestBinaryFilesAreSkippedLoudly(t *testing.T) {
	noise := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	padded := func(text string, size int) string { return text + strings.Repeat("\x00", size-len(text)) }
	log := strings.Repeat("a line of text\n", 200)
	tarball := made(func(out io.Writer) {
		w := tar.NewWriter(out)
		_ = w.WriteHeader(&tar.Header{Name: "a.log", Size: int64(len(log))})
		writeAndClose(w, log)
	})
	picture := image.NewGray(image.Rect(0, 0, 4, 4))
	for name, data := range map[string]string{
		"noise":   string(noise),
		"tar":     tarball,
		"tar.gz":  gzipped(tarball),
		"wtmp":    strings.Repeat(padded("\x07", 4)+padded("\n\x04", 4)+padded("pts/0", 32)+padded("ts/0root", 36)+padded("10.0.0.1", 308), 3),
		"lastlog": padded("", 292_000) + padded("\x11\x22\x33\x67pts/0", 36) + padded("10.0.0.1", 256),
		"journal": padded("LPKSHHRH", 12) + padded("\x0c", 12) + padded(string(noise[:64]), 72) + padded("\x10\x01", 4000),
		"pdf":     "%PDF-1.7\n1 0 obj\n",
		"png":     made(func(out io.Writer) { _ = png.Encode(out, picture) }),
		"jpeg":    made(func(out io.Writer) { _ = jpeg.Encode(out, picture, nil) }),
		"zip": made(func(out io.Writer) {
			w := zip.NewWriter(out)
			member, _ := w.CreateHeader(&zip.FileHeader{Name: "a.log"})
			_, _ = io.WriteString(member, log)
			w.Close()
		}),
	} {
		for _, charset := range []string{"UTF-8", "windows-1252", "UTF-16LE"} {
			readBothWays(t, data, charset, func(got fileResult) {
				if got.lines != nil || got.err != nil || !slices.Equal(got.codes, []string{"binary_files_skipped"}) {
					t.Errorf("%s as %s: %d lines, %v, %v", name, charset, len(got.lines), got.codes, got.err)
				}
			})
		}
	}
}

func TestShortFilesInUnreadFormatsAreSkippedLoudly(t *testing.T) {
	const text = "one line\n"
	for name, data := range map[string]string{
		"zlib":        made(func(out io.Writer) { writeAndClose(zlib.NewWriter(out), text) }),
		"compress":    "\x1f\x9d\x90o\xdc\x94\x01\xc1&\x8d\x9b2\n\x00",
		"snappy":      made(func(out io.Writer) { writeAndClose(snappy.NewBufferedWriter(out), text) }),
		"lz4 in gzip": gzipped(made(func(out io.Writer) { writeAndClose(lz4.NewWriter(out), text) })),
	} {
		readBothWays(t, data, "UTF-8", func(got fileResult) {
			if got.lines != nil || got.err != nil || !slices.Equal(got.codes, []string{"binary_files_skipped"}) {
				t.Errorf("%s: %+v", name, got)
			}
		})
	}
}

func TestUnusualTextIsNotTakenForBinary(t *testing.T) {
	const text = "日本語のログ\nsecond line\n"
	utf16LE, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	utf16BE, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String("a\nb\n")
	shiftJIS, _ := japanese.ShiftJIS.NewEncoder().String(text)
	gap := strings.Repeat("\x00", 300)
	for name, c := range map[string]struct {
		data, charset string
		lines         int
	}{
		"marked UTF-16":        {utf16LE, "UTF-8", 2},
		"declared UTF-16":      {utf16BE, "UTF-16BE", 2},
		"UTF-16 after a hole":  {strings.Repeat(gap, 10) + utf16BE, "UTF-16BE", 2},
		"declared Shift_JIS":   {shiftJIS, "Shift_JIS", 2},
		"undeclared Shift_JIS": {shiftJIS, "UTF-8", 2},
		"like a bitmap":        {"BMI;Gr\xf6\xdfe\n", "UTF-8", 1},
		"like zlib":            {"x\x9cuvre\n", "windows-1252", 1},
		"like bzip2":           {"BZh9 is a name\n", "UTF-8", 1},
		"FIX":                  {strings.Repeat("8=FIX.4.2\x019=65\x0135=A\x01\n", 50), "UTF-8", 50},
		"colours":              {strings.Repeat("\x1b[31mno\x1b[0m\a\b\r\n", 50), "UTF-8", 50},
		"a logged handshake":   {strings.Repeat("a line of text\n", 40) + "bad request \x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x04\x05\x13\n", "UTF-8", 41},
		"power cuts":           {"a\n" + gap + "b\nha" + gap + "c\n" + gap, "UTF-8", 4},
		"only NULs":            {strings.Repeat(gap, 10), "UTF-8", 0},
	} {
		readBothWays(t, c.data, c.charset, func(got fileResult) {
			if len(got.lines) != c.lines || got.err != nil || slices.Contains(got.codes, "binary_files_skipped") {
				t.Errorf("%s: %+v", name, got)
			}
		})
	}
}
