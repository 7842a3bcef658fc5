package tap

import (
	"fmt"
	"strings"
)

// Lines returns the sample for people to read on a terminal.
func (s *Sample) Lines() []string {
	lines := []string{s.Pipeline + " " + string(s.Event)}
	if string(s.Event) == "null" {
		lines[0] = s.Pipeline + " (an event too large to show)"
	}
	for _, step := range s.Steps {
		lines = append(lines, "  "+step.Plugin+step.outcome())
		for _, c := range step.Changes {
			lines = append(lines, c.lines()...)
		}
	}
	for i := range lines {
		lines[i] = Visible(lines[i])
	}
	return lines
}

func (c Change) lines() []string {
	switch {
	case c.Before == nil:
		return []string{fmt.Sprintf("    + %s %s", c.Field, c.After)}
	case c.After == nil:
		return []string{"    - " + c.Field}
	}
	before, after := c.Excerpts()
	from, to := "    ~ "+c.Field+" "+joinParts(before), " -> "+joinParts(after)
	// Terminals have no common way to isolate a value, and on one line two such values would change places.
	if strings.ContainsFunc(from, isRightToLeft) {
		return []string{from, "     " + to}
	}
	return []string{from + to}
}

func joinParts(parts []Part) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
		if part.Omitted > 0 {
			fmt.Fprintf(&text, "…(%d characters)…", part.Omitted)
		}
	}
	return text.String()
}

func (s *Step) outcome() string {
	switch {
	case s.DeadLetter != "":
		return ": dead letter: " + s.DeadLetter
	case s.Dropped && s.Emitted > 0:
		return fmt.Sprintf(": replaced it with %d; the first has", s.Emitted)
	case s.Dropped:
		return ": dropped it"
	case s.Emitted > 0:
		return fmt.Sprintf(": emitted %d more", s.Emitted)
	case s.TooLarge:
		return ": too large to compare"
	case len(s.Changes) == 0:
		return ": no change"
	}
	return ""
}
