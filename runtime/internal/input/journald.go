package input

import (
	"errors"
	"path/filepath"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/journal"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// maxEntryBytes keeps an entry within a stored record, however much of it JSON has to escape.
const maxEntryBytes = 32 << 20

func isEntryLimit(size int64) bool { return size >= 1 && size <= maxEntryBytes }

func journaldSchema() abi.Plugin {
	return abi.Plugin{Name: "journald", Summary: "Follows systemd's journal, through journalctl.", Options: []abi.Option{
		{Name: "units", Type: abi.ListOf(abi.TypeString), Description: "Names or patterns of units, as for journalctl --unit. The default is all entries."},
		{Name: "matches", Type: abi.ListOf(abi.TypeString), Description: `journalctl's matches, such as "PRIORITY=3", with "+" between alternatives.`},
		{Name: "directory", Type: abi.TypeString, Description: "A folder of journal files to read in place of the machine's own journal."},
		{Name: "start_position", Type: abi.TypeString, Default: "beginning", Choices: []string{"beginning", "end"},
			Description: `"end" skips what the journal holds at the very first start.`},
		{Name: "max_event_bytes", Type: abi.TypeSize, Default: "10MiB", Description: "An entry whose values are longer in sum has the longest cut, and is tagged _truncated."},
	}}
}

type journald struct {
	*journal.Reader
	base base
}

func newJournald(b base) (record.Input, error) {
	filter, err := journal.NewFilter(b.texts("units"), b.texts("matches"))
	if err != nil {
		return nil, err
	}
	directory, err := b.journalDirectory()
	if err != nil {
		return nil, err
	}
	j := &journald{base: b}
	j.Reader = journal.New(journal.Config{
		Directory:     directory,
		Filter:        filter,
		StartAtEnd:    b.Options.Get("start_position").Text() == "end",
		MaxEventBytes: int(b.number("max_event_bytes")),
		CountCut:      b.decoding.CountCut,
		Source:        func() *record.Source { return j.base.source("", true) },
		StateDir:      b.StateDir,
		Log:           b.Log,
		Problems:      b.Problems,
	})
	return j, nil
}

// journalDirectory returns an absolute path, or "" for the machine's own journal.
func (b *base) journalDirectory() (string, error) {
	option := b.Options.Get("directory")
	switch {
	case !option.Exists():
		return "", nil
	case option.Text() == "":
		return "", errors.New("directory is empty: name a folder, or remove it to read the machine's own journal")
	case filepath.IsAbs(option.Text()):
		return filepath.Clean(option.Text()), nil
	}
	return filepath.Abs(filepath.Join(b.Dir, option.Text()))
}

func (j *journald) Open() error { return errors.Join(j.base.Open(), j.Reader.Open()) }

func (j *journald) Claims() []record.Claim { return j.base.stateClaims() }
