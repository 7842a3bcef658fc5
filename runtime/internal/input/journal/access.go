package journal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// checkAccess reports files that journalctl leaves out, which would otherwise show only as silence.
func (r *Reader) checkAccess(ctx context.Context) {
	var cause string
	if err := checkFolder(r.Directory); err != nil {
		cause = err.Error()
	} else {
		cause = r.journalctl.complaints(ctx)
	}
	switch {
	case ctx.Err() != nil:
	case cause != "":
		r.Problems.Raise(journalUnreadable, cause)
	default:
		r.Problems.Clear(journalUnreadable)
	}
}

// checkFolder tries the journal files in dir, and in its folders that are named by a machine's id.
// journalctl does not mention those that it may not read if its user is in one of the journal's groups.
func checkFolder(dir string) error {
	const machineIDLength = 32
	if dir == "" {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && len(entry.Name()) == machineIDLength:
			err = checkFolder(path)
		case entry.Type().IsRegular() && strings.HasPrefix(filepath.Ext(path), ".journal"):
			err = checkFile(path)
		}
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func checkFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}
