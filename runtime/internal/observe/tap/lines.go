package tap

import "fmt"

// Lines returns the sample for people to read. They may hold control characters.
func (s *Sample) Lines() []string {
	lines := []string{s.Pipeline + " " + string(s.Event)}
	if string(s.Event) == "null" {
		lines[0] = s.Pipeline + " (an event too large to show)"
	}
	for _, step := range s.Steps {
		lines = append(lines, "  "+step.Plugin+step.outcome())
		for _, c := range step.Changes {
			switch {
			case c.Before == nil:
				lines = append(lines, fmt.Sprintf("    + %s %s", c.Field, c.After))
			case c.After == nil:
				lines = append(lines, "    - "+c.Field)
			default:
				lines = append(lines, fmt.Sprintf("    ~ %s %s -> %s", c.Field, c.Before, c.After))
			}
		}
	}
	return lines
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
