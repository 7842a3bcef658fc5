package tail

import (
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

var offsetsFormat = datadir.CheckpointFormat[[]entry]{
	Subject: "the offsets", FileName: "offsets.json", Version: 1, Member: "files", Empty: []entry{}, Check: checkOffsets,
}

// entry is one file or orphan, as docs/storage.md describes it.
type entry struct {
	Path     string    `json:"path"`
	Home     string    `json:"home,omitempty"`
	At       string    `json:"at,omitempty"`
	Device   uint64    `json:"device"`
	Inode    uint64    `json:"inode"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	Offset   int64     `json:"offset"`
	Unread   int64     `json:"unread,omitempty"`
	Codec    []byte    `json:"codec,omitempty"`
	fingerprint
	Complete  bool      `json:"complete,omitempty"`
	Stray     bool      `json:"stray,omitempty"`
	Rotated   bool      `json:"rotated,omitempty"`
	Lost      time.Time `json:"lost,omitzero"`
	Truncated bool      `json:"truncated,omitempty"`
}

func checkOffsets(entries []entry) error {
	for _, e := range entries {
		if e.Offset < 0 || e.Offset > e.Length {
			return fmt.Errorf("the offset of %s is out of range", e.Path)
		}
	}
	return nil
}
