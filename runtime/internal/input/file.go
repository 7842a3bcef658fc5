package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/record"
)

func fileSchema() abi.Plugin {
	return abi.Plugin{Name: "file", Summary: "Reads files, plain or .gz, and named pipes.", Options: []abi.Option{
		{Name: "path", Type: abi.ListOf(abi.TypeString), Required: true,
			Description: "Files or globs; ** matches any depth of folders."},
		{Name: "exclude", Type: abi.ListOf(abi.TypeString),
			Description: "Globs of files to leave out. One without a slash is matched against the file's name alone."},
		{Name: "mode", Type: abi.TypeString, Required: true, Choices: []string{"read"},
			Description: `"read" reads each file once, in sorted order, and then ends.`},
	}}
}

func newFile(b base) (record.Input, error) {
	selection, err := newSelection(b.Dir, b.texts("path"), b.texts("exclude"))
	if err != nil {
		return nil, err
	}
	if b.Options.Get("mode").Text() != "read" {
		return nil, errors.New(`mode must be "read"`)
	}
	return &fileReader{base: b, selection: selection}, nil
}

// fileReader is the file input in read mode.
type fileReader struct {
	base
	selection *selection

	files []match
	// failures wait until everything that can be read has been.
	failures []error
	total    int64
	done     atomic.Int64
}

func (f *fileReader) Open() error {
	f.files, f.failures = f.selection.find()
	f.total = 0
	for _, file := range f.files {
		f.total += file.size
	}
	if len(f.files)+len(f.failures) == 0 {
		f.Log.Warn().Msg("Every file that path matches is left out by exclude")
	}
	return f.base.Open()
}

func (f *fileReader) Progress() (done, total int64) { return f.done.Load(), f.total }

func (f *fileReader) Run(ctx context.Context, sink record.Sink) error {
	buffer := make([]byte, readSize)
	for _, file := range f.files {
		if ctx.Err() != nil {
			break
		}
		counter := &progressReader{done: &f.done, left: file.size}
		readErr, pushErr := f.read(ctx, file, counter, buffer, sink)
		if readErr != nil {
			f.failures = append(f.failures, readFailure(file.path, readErr))
		}
		if pushErr != nil {
			return errors.Join(append(f.failures, pushErr)...)
		}
		if ctx.Err() == nil {
			f.done.Add(counter.left)
		}
	}
	return errors.Join(f.failures...)
}

func (f *fileReader) read(ctx context.Context, file match, counter *progressReader, buffer []byte, sink record.Sink) (readErr, pushErr error) {
	opened, err := openFile(ctx, file)
	if err == nil {
		defer opened.Close()
		counter.r = stoppableReader{ctx: ctx, r: opened, mayBlock: !file.regular}
		var r io.Reader
		if r, err = decompressed(file.path, counter); err == nil {
			return f.pump(ctx, r, buffer, f.source(file.path, file.regular), sink)
		}
	}
	if errors.Is(err, ctx.Err()) {
		return nil, nil
	}
	return err, nil
}

func openFile(ctx context.Context, file match) (*os.File, error) {
	if file.regular {
		return os.Open(file.path)
	}
	// Opening a named pipe waits for a writer.
	return await(ctx, func() (*os.File, error) { return os.Open(file.path) }, func(late *os.File) { late.Close() })
}

func isGzip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

func decompressed(path string, r io.Reader) (io.Reader, error) {
	if !isGzip(path) {
		return r, nil
	}
	return gzip.NewReader(r)
}

func readFailure(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("reading %s: %w", path, pathErr.Err)
	}
	if isGzip(path) {
		return fmt.Errorf("reading %s: it is damaged, cut short or not gzip: %w", path, err)
	}
	return fmt.Errorf("reading %s: %w", path, err)
}

// progressReader counts bytes up to the size that a file had when it was found.
type progressReader struct {
	r    io.Reader
	done *atomic.Int64
	left int64
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.r.Read(buffer)
	counted := min(int64(n), p.left)
	p.left -= counted
	p.done.Add(counted)
	return n, err
}
