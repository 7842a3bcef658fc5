// Package mmdb looks up addresses in MaxMind's database format. A Database and a View are safe for concurrent use.
package mmdb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

const (
	// MaxBytes is the size of the largest file.
	MaxBytes = 2<<30 - 1
	// checkInterval is how long a change to the file may go unnoticed.
	checkInterval = time.Second
)

var errChanging = errors.New("the file changed while it was read")

// Database is a copy of a file in memory. A mapping would crash the process if the file were overwritten in place.
type Database struct {
	place   grant.Place
	current atomic.Pointer[edition]
	// due is when to look at the file again, in nanoseconds since 1970.
	due atomic.Int64

	// loading guards the rest.
	loading sync.Mutex
	// seen describes the file that was last read, well or not, and problem is what was wrong with it.
	seen    fs.FileInfo
	problem error
}

// edition is what the file held at one time. Its memory is freed once it is unreachable,
// so whoever uses its Reader must keep it alive until then.
type edition struct {
	*maxminddb.Reader
	number       uint64
	databaseType string
}

// New returns a database that is empty until Load succeeds.
func New(place grant.Place) *Database { return &Database{place: place} }

// Load reads the file if it has changed, and returns the type that the database says it has.
func (d *Database) Load() (databaseType string, err error) {
	d.loading.Lock()
	defer d.loading.Unlock()
	d.problem = d.loadIfChanged()
	if d.problem != nil {
		return "", d.problem
	}
	return d.current.Load().databaseType, nil
}

// IsDue reports whether it is time for Refresh. Of the callers at one time, it tells only one so.
func (d *Database) IsDue(now time.Time) bool {
	due := d.due.Load()
	wait := due - now.UnixNano()
	// A wait of over twice the interval means that the clock was set back.
	return (wait <= 0 || wait > 2*int64(checkInterval)) && d.due.CompareAndSwap(due, now.Add(checkInterval).UnixNano())
}

// Refresh reads the file if it has changed, while lookups go on in the old content, which stays if that fails.
// It returns each problem only once.
func (d *Database) Refresh() error {
	if !d.loading.TryLock() {
		return nil
	}
	defer d.loading.Unlock()
	before := d.problem
	d.problem = d.loadIfChanged()
	if before != nil && d.problem != nil && before.Error() == d.problem.Error() {
		return nil
	}
	return d.problem
}

func (d *Database) loadIfChanged() error {
	before, err := files.Stat(d.place)
	if err != nil {
		d.seen = nil
		return err
	}
	if isSame(before, d.seen) {
		return d.problem
	}
	d.seen = nil
	if before.Size() == 0 || before.Size() > MaxBytes {
		return fmt.Errorf("%s is empty, or above the limit of 2 GiB", d.place.Path())
	}
	memory, err := allocate(int(before.Size()))
	if err != nil {
		return fmt.Errorf("making room for %s: %w", d.place.Path(), err)
	}
	next, err := d.read(memory, before)
	if err != nil {
		free(memory)
		return err
	}
	runtime.AddCleanup(next, free, memory)
	if old := d.current.Load(); old != nil {
		next.number = old.number + 1
	}
	d.current.Store(next)
	return nil
}

func (d *Database) read(memory []byte, before fs.FileInfo) (*edition, error) {
	if err := files.ReadFull(d.place, memory); err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	if after, err := files.Stat(d.place); err != nil || !isSame(before, after) {
		return nil, fmt.Errorf("%s: %w", d.place.Path(), errChanging)
	}
	d.seen = before
	reader, err := maxminddb.OpenBytes(memory, maxminddb.DisableStringCache())
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole MaxMind database: %w", d.place.Path(), err)
	}
	return &edition{Reader: reader, databaseType: strings.Clone(reader.Metadata.DatabaseType)}, nil
}

func isSame(a, b fs.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
