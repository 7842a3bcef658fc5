package limits

import (
	"slices"
	"testing"
)

func TestOnlyUnchangedReadOnlyFilesAreReleased(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 12 /usr/bin/wasm pipe
Rss:                 900 kB
Anonymous:             0 kB
00500000-00600000 r--p 00100000 fe:00 12 /usr/bin/relocated
Anonymous:            40 kB
00600000-00700000 rw-p 00200000 fe:00 12 /usr/bin/data
Anonymous:             0 kB
a0000000-a0100000 r-xp 00000000 00:00 0
Anonymous:             0 kB
b0000000-b0100000 r--p 00000000 fe:00 13 /var/cache/code
Anonymous:             0 kB
c0000000-c0001000 r-xp 00000000 00:00 0 [vdso]
Anonymous:             0 kB
`
	want := []mapping{{0x400000, 0x500000}, {0xb0000000, 0xb0100000}}
	if got := unchangedFileMappings(smaps); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
