package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/content"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func fileSchema() abi.Plugin {
	return abi.Plugin{Name: "file", Summary: "Follows or reads files, plain or compressed, and reads named pipes.", Options: []abi.Option{
		{Name: "path", Type: abi.ListOf(abi.TypeString), Required: true,
			Description: "Files or globs; ** matches any depth of folders."},
		{Name: "exclude", Type: abi.ListOf(abi.TypeString),
			Description: "Globs of files to leave out. One without a slash is matched against the file's name alone."},
		{Name: "mode", Type: abi.TypeString, Default: "tail", Choices: []string{"tail", "read", "collect"},
			Description: `"tail" follows files as they grow and rotate; "read" reads each once, in sorted order, and then ends; "collect" is tail for files that arrive whole.`},
		{Name: "start_position", Type: abi.TypeString, Default: "beginning", Choices: []string{"beginning", "end"},
			Description: `In tail mode, "end" skips what files hold at the very first start.`},
		{Name: "resume", Type: abi.TypeBool,
			Description: "In read mode, whether to save offsets, so that the next run reads only what is new."},
		{Name: "keep_offsets", Type: abi.TypeBool, Description: "If false, each start in tail or collect mode is like the very first."},
		{Name: "ignore_older", Type: abi.TypeDuration, Description: "Skips what files hold at the very first start, if they have not changed for this long."},
	}}
}

func newFile(b base) (record.Input, error) {
	selection, err := newSelection(b.Dir, b.texts("path"), b.texts("exclude"))
	if err != nil {
		return nil, err
	}
	mode := b.Options.Get("mode").Text()
	resume := b.Options.Get("resume").Kind()
	switch {
	case mode != "read" && resume == abi.False:
		return nil, errors.New(`tail mode always saves its offsets: remove resume, and write keep_offsets = false or mode = "read"`)
	case mode == "tail" || mode == "collect":
		return newFileTailer(b, selection), nil
	case mode != "read":
		return nil, errors.New(`mode must be "tail", "read" or "collect"`)
	case b.Options.Get("start_position").Text() == "end":
		return nil, errors.New(`start_position = "end" would leave read mode nothing to read: remove it, or write mode = "tail"`)
	default:
		return &fileReader{base: b, selection: selection, resume: resume == abi.True}, nil
	}
}

func (b *base) isTooOld(info fs.FileInfo) bool {
	age := time.Duration(b.number("ignore_older"))
	return age > 0 && time.Since(info.ModTime()) > age
}

// fileReader is the file input in read mode.
type fileReader struct {
	base
	selection *selection
	resume    bool

	// resumer, if resume is set, reads the regular files, and files has only the others.
	resumer *tail.Tailer
	files   []match
	// failures wait until everything that can be read has been.
	failures []error
	total    int64
	done     atomic.Int64
}

func (f *fileReader) Open() error {
	f.files, f.failures = f.selection.find()
	f.files = slices.DeleteFunc(f.files, func(file match) bool { return file.regular && f.isTooOld(file.info) })
	f.total = 0
	for _, file := range f.files {
		f.total += file.size
	}
	if len(f.files)+len(f.failures) == 0 {
		f.Log.Warn().Msg("Every file that path matches is left out by exclude or ignore_older")
	}
	if f.resume {
		f.files = slices.DeleteFunc(f.files, func(file match) bool { return file.regular })
		f.resumer = f.newResumer()
		if err := f.resumer.Open(); err != nil {
			return err
		}
	}
	return f.base.Open()
}

func (f *fileReader) Close() error {
	if f.resumer == nil {
		return nil
	}
	return f.resumer.Close()
}

func (f *fileReader) Progress() (done, total int64) { return f.done.Load(), f.total }

func (f *fileReader) Run(ctx context.Context, sink record.Sink) error {
	for _, err := range f.failures {
		f.Problems.Raise(pathUnreadable, err.Error())
	}
	if f.resumer != nil {
		if err := f.resumer.Run(ctx, sink); err != nil {
			return errors.Join(append(f.failures, err)...)
		}
	}
	// Only one of these files is open at a time.
	f.Descriptors.Reading.Overdraw()
	defer f.Descriptors.Reading.Release()
	buffer := make([]byte, readSize)
	for _, file := range f.files {
		if ctx.Err() != nil {
			break
		}
		counter := &progressReader{done: &f.done, left: file.size}
		readErr, pushErr := f.read(ctx, file, counter, buffer, sink)
		if readErr != nil {
			failure := readFailure(file.path, readErr)
			f.failures = append(f.failures, failure)
			f.Problems.Raise(tail.Unreadable, failure.Error())
		}
		if errors.Is(pushErr, record.ErrAbandoned) && len(f.failures) > 0 {
			break // beside ErrAbandoned, which is no failure, they would be overlooked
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
	if err != nil {
		return unlessStopped(ctx, err), nil
	}
	defer opened.Close()
	if file.regular && f.isBinary(ctx, opened) {
		content.ReportBinary(file.path, f.Log, f.Problems)
		return nil, nil
	}
	counter.r = stoppableReader{ctx: ctx, r: opened, mayBlock: !file.regular}
	text, err := decompressed(counter)
	if err != nil {
		return unlessStopped(ctx, err), nil
	}
	return f.pump(ctx, text, buffer, f.source(file.path, file.regular), sink)
}

// unlessStopped returns nil for an error that only says that ctx has ended.
func unlessStopped(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

// isBinary leaves the file's position alone, and any failure to the reading that follows.
func (f *fileReader) isBinary(ctx context.Context, file *os.File) bool {
	text, err := decompressed(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		return false
	}
	sample, _ := content.ReadSample(ctx, text)
	return sample.IsBinary(f.decoding)
}

func openFile(ctx context.Context, file match) (*os.File, error) {
	if file.regular {
		return os.Open(file.path)
	}
	// Opening a named pipe waits for a writer.
	return await(ctx, func() (*os.File, error) { return os.Open(file.path) }, func(late *os.File) { late.Close() })
}

// decompressed goes by what the first read gives, since a pipe may have no more for a long time.
func decompressed(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if _, err := buffered.Peek(1); err == io.EOF {
		return bytes.NewReader(nil), nil
	} else if err != nil {
		return nil, err
	}
	head, _ := buffered.Peek(buffered.Buffered()) // what is buffered can always be had
	return content.DetectCompression(head).NewReader(buffered)
}

// readFailure takes any error that is not the system's for a decompressor's.
func readFailure(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("reading %s: %w", path, pathErr.Err)
	}
	return fmt.Errorf("reading %s: it is damaged or cut short: %w", path, err)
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
