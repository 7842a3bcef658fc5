package config

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/hcl"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/logstash"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

const maxFileBytes = 2 << 20

// frontEnd parses the text of a file. It returns no file if errors leave it without a tree.
type frontEnd func(name string, text []byte) (*syntax.File, []syntax.Error)

// source is one pipeline file.
type source struct {
	// name is the path as the user gave it, and dir the absolute folder where its relative paths start.
	name, dir string
	// home is the file's own folder, for one in Logstash's language.
	home string
	// order is the file's position among those that are loaded together.
	order int
	// text has no BOM or CRLF. All ranges refer to it.
	text []byte
	// parse is nil for Logstash's files, which are read together.
	parse frontEnd
	// file is nil if the text does not parse.
	file *syntax.File
	// isSecret marks the bytes of text that messages must not quote. It is nil while there are none.
	isSecret []bool
}

func (s *source) hide(at Range) {
	if s.isSecret == nil {
		s.isSecret = make([]bool, len(s.text))
	}
	fill(s.isSecret[min(at.Start.Byte, len(s.text)):min(at.End.Byte, len(s.text))])
}

// newSource returns a file of HCL.
func newSource(name, dir string, text []byte) *source {
	return &source{name: name, dir: dir, text: text, parse: hcl.Parse}
}

// isLogstash goes by a file's suffix, unless its first word shows the other language.
func (s *source) isLogstash() bool {
	switch first := logstash.FirstWord(s.text); strings.ToLower(filepath.Ext(s.name)) {
	case ".hcl":
		return false
	case ".conf":
		return !slices.Contains([]string{"pipeline", "variable", "test", "chain", "/"}, first)
	default:
		return first == "input" || first == "filter" || first == "output"
	}
}

// readAll returns the files of HCL, and the pipelines in Logstash's language.
func (l *loader) readAll() (sources []*source, translated []logstashPipeline) {
	if len(l.request.Paths) == 0 && !l.request.Logstash.IsGiven() {
		l.errorf(Range{}, "no pipeline file was given")
	}
	var named []*source
	for _, s := range l.readPaths() {
		if s.isLogstash() {
			named = append(named, s)
		} else {
			sources = append(sources, s)
		}
	}
	// Beside HCL, files of nothing but comments make no pipeline.
	if len(sources) > 0 && !slices.ContainsFunc(named, func(s *source) bool { return logstash.FirstWord(s.text) != "" }) {
		named = nil
	}
	return sources, l.findLogstashPipelines(named)
}

func (l *loader) readPaths() (sources []*source) {
	var seen []os.FileInfo
	for _, path := range l.request.Paths {
		names, err := l.expand(path)
		if err != nil {
			l.errorf(Range{}, "cannot read pipeline files: %v", err)
		}
		for _, name := range names {
			info, err := os.Stat(name)
			if err == nil && slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				continue
			}
			s, err := l.read(name)
			if err != nil {
				l.errorf(Range{}, "cannot read a pipeline file: %v", err)
				continue
			}
			seen = append(seen, info)
			sources = append(sources, s)
		}
	}
	return sources
}

func (l *loader) read(name string) (*source, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	l.noteFile(path)
	text, err := readText(name)
	if !bytes.ContainsRune(text, '\n') {
		// The lines end in CR alone, which would let the first comment run to the end of the file.
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return newSource(name, filepath.Dir(path), text), err
}

// noteFile records an absolute path that is about to be read.
func (l *loader) noteFile(path string) {
	if !slices.Contains(l.config.Files, path) {
		l.config.Files = append(l.config.Files, path)
	}
	if l.request.BeforeRead != nil {
		l.request.BeforeRead(path)
	}
}

// expand returns a file itself, or a folder's pipeline files in order of name. Those are its *.hcl,
// and its *.conf unless the HCL has a pipeline.
func (l *loader) expand(path string) (names []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		// Editors keep their locks and backups in hidden files.
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".hcl") {
			names = append(names, filepath.Join(path, name))
		}
	}
	pattern := literalGlob(path) + "/*.[cC][oO][nN][fF]"
	// With a second path, tests may be for HCL pipelines there, beside which any other program's *.conf may lie.
	if len(names) == 0 || len(Glob(pattern)) > 0 && len(l.request.Paths) == 1 && !l.request.Logstash.IsGiven() && !slices.ContainsFunc(names, mayHavePipeline) {
		l.noteGlob(pattern)
		names = append(names, Glob(pattern)...)
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the folder %s has no *.hcl or *.conf file", path)
	}
	return names, err
}

// mayHavePipeline also holds for a file with an error, which may hide a pipeline.
func mayHavePipeline(path string) bool {
	text, err := readText(path)
	file, _ := hcl.Parse(path, text)
	return err != nil || file == nil || slices.ContainsFunc(file.Body.Blocks, func(b *syntax.Block) bool { return b.Type == "pipeline" })
}

// readText reads a file without its BOM, and with LF for CRLF.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
