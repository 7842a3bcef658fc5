package journal

import "github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"

var (
	journalctlFailing = problem.Kind{
		Code:    "journalctl_failing",
		Summary: "journalctl has failed, and is started again until it works",
		Advice:  "check that the directory exists, and that wasmpipe's user is in the group systemd-journal or adm",
	}
	journalUnreadable = problem.Kind{
		Code:    "journal_unreadable",
		Summary: "the journal has no files, or not all of them can be read",
		Advice:  "check directory, put wasmpipe's user in the group systemd-journal or adm, or remove a damaged file",
	}
	entriesLost = problem.Kind{
		Code: "journal_entries_lost", Unit: "entries",
		Summary: "journal entries were removed before they were read, or are in files that cannot be read",
		Advice:  "keep the journal for longer (SystemMaxUse in journald.conf), mend any output that is down, and check the files' permissions",
	}
	placeLost = problem.Kind{
		Code: "journal_place_lost", Unit: "gaps",
		Summary: "the last entry that was read is no longer in the journal, so others may be missing after it",
		Advice:  "keep the journal on disk and for longer (Storage and SystemMaxUse in journald.conf)",
	}
	cursorDamaged = problem.Kind{
		Code: "journal_cursor_damaged", Unit: "files",
		Summary: "the saved cursor is damaged, so the journal is read again from its beginning",
		Advice:  "expect repeated events, and check the disk",
	}
	cursorUnsaved = problem.Kind{
		Code:    "journal_cursor_unsaved",
		Summary: "the journal's cursor cannot be saved, so reading will pause",
		Advice:  "make room in the data folder, or mend its permissions",
	}
)
