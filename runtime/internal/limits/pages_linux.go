package limits

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseFilePages gives back the pages of the program and of cached modules that the process has
// read so far. Most were needed only to start; those that are needed again come from the page cache.
// Nothing may unmap a file meanwhile, since memory that took its place would be cleared. So it is not for a reload.
func ReleaseFilePages() {
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, m := range unchangedFileMappings(string(smaps)) {
		// Only advice: if it is refused, the pages stay.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED)
	}
}

type mapping struct{ start, end uintptr }

// unchangedFileMappings lists the read-only mappings of files, less any in which
// a loader or a debugger has changed a page, since the change would be lost.
func unchangedFileMappings(smaps string) (found []mapping) {
	var header []string
	for line := range strings.Lines(smaps) {
		if isHeader := !strings.ContainsAny(line[:1], "ABCDEFGHIJKLMNOPQRSTUVWXYZ"); isHeader {
			header = strings.Fields(line)
			continue
		}
		size, isAnonymous := strings.CutPrefix(line, "Anonymous:")
		isReadOnlyFile := len(header) > 5 && header[1][1] == '-' && header[5][0] == '/'
		if !isAnonymous || !isReadOnlyFile || strings.TrimSpace(size) != "0 kB" {
			continue
		}
		var m mapping
		if _, err := fmt.Sscanf(header[0], "%x-%x", &m.start, &m.end); err == nil {
			found = append(found, m)
		}
	}
	return found
}
