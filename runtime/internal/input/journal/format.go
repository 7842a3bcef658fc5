package journal

import "github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"

var cursorFormat = datadir.CheckpointFormat[place]{Subject: "the cursor", FileName: "cursor.json", Version: 1, Member: "place"}

// place is how far a journal has been read, as docs/storage.md describes it.
type place struct {
	// Cursor is empty before the first entry.
	Cursor    cursor `json:"cursor"`
	Directory string `json:"directory,omitempty"`
	// Since is the time of the newest entry at the first start. Gaps before it are no loss.
	Since uint64 `json:"since,omitempty"`
}
