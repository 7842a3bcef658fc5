package problem

// Status is a colour of health. A worse one is greater.
type Status int

// The colours.
const (
	Green Status = iota
	Yellow
	Red
)

func (s Status) String() string { return [...]string{"green", "yellow", "red"}[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Status returns the colour that a problem of the kind gives.
func (k Kind) Status() Status {
	if k.IsRed {
		return Red
	}
	return Yellow
}

// StatusOf returns the worst colour of some problems.
func StatusOf(problems []Problem) (worst Status) {
	for _, p := range problems {
		worst = max(worst, p.Status())
	}
	return worst
}

// Affecting returns the problems of a pipeline, and those of the whole process.
func Affecting(pipeline string, problems []Problem) (found []Problem) {
	for _, p := range problems {
		if p.Pipeline == pipeline || p.Pipeline == "" {
			found = append(found, p)
		}
	}
	return found
}
