// Package mailbox passes requests to a running process through a folder. It
// needs no port or token: whoever may write to the data folder may ask.
package mailbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	requestSuffix = ".request"
	takenSuffix   = ".taken"
	answerSuffix  = ".answer"
	askPeriod     = 50 * time.Millisecond
	// staleAfter keeps a request whose sender was killed from being carried out much later.
	staleAfter = 10 * time.Second
)

// ErrNobody says that the process went away without answering.
var ErrNobody = errors.New("no process is there to answer")

// Open makes the folder. The serving process does so, to be its owner.
func Open(dir string) error { return datadir.MkdirAll(dir) }

// Ask posts a request and waits for the answer, as long as isServed says that a process is there.
func Ask[Answer any](ctx context.Context, dir string, request any, isServed func() bool) (answer Answer, err error) {
	base, posted := filepath.Join(dir, rand.Text()), false
	defer func() {
		for _, suffix := range []string{requestSuffix, takenSuffix, answerSuffix} {
			os.Remove(base + suffix)
		}
	}()
	for {
		if !posted {
			// The folder may not be there yet.
			if err = write(base+requestSuffix, request); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return answer, err
			}
			posted = err == nil
		}
		served := isServed()
		if text, err := os.ReadFile(base + answerSuffix); err == nil {
			return answer, json.Unmarshal(text, &answer)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return answer, err
		} else if !served {
			return answer, ErrNobody
		}
		_ = os.Chtimes(base+requestSuffix, time.Time{}, time.Now()) // it is gone once taken
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case <-time.After(askPeriod):
		}
	}
}

// Serve answers the requests that are waiting.
func Serve[Request any](dir string, handle func(Request) any) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		base, isRequest := strings.CutSuffix(filepath.Join(dir, entry.Name()), requestSuffix)
		info, err := entry.Info()
		if !isRequest || err != nil || time.Since(info.ModTime()) > staleAfter || os.Rename(base+requestSuffix, base+takenSuffix) != nil {
			continue
		}
		var request Request
		text, err := os.ReadFile(base + takenSuffix)
		if err == nil {
			err = json.Unmarshal(text, &request)
		}
		if err == nil {
			err = write(base+answerSuffix, handle(request))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write makes a file appear whole. Anyone who can enter the folder may read it, since root may ask of another user.
func write(path string, content any) error {
	text, err := json.Marshal(content)
	if err == nil {
		err = errors.Join(datadir.WriteFile(path+".tmp", text), os.Chmod(path+".tmp", 0o644))
	}
	if err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
