package kv

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

// isPlain reports whether pairs go to the top of the event just as they are found.
func (f *filter) isPlain() bool {
	return !f.Target.IsSet() && !f.Prefix.IsSet() && !f.Recursive && !f.keys.isActive && !f.values.isActive &&
		len(f.Include)+len(f.Exclude)+len(f.Defaults) == 0
}

// plainSetter sets such pairs without gathering them, which halves their cost.
type plainSetter struct {
	// seenIn has, by a hash of each key, the number of the last text that had it.
	seenIn [1024]uint32
	text   uint32
}

// set reports false if it set nothing, or stopped at a key that may be a repeat. Gathering then overwrites what it did.
func (p *plainSetter) set(e sdk.Event, s *scanner, text []byte, spans []int32, keepsEmpty bool) (isDone bool) {
	p.text++
	for stride := 2 * len(s.Groups); len(spans) > 0; spans = spans[stride:] {
		key, value := s.pair(text, spans)
		n := uint(len(key))
		if n == 0 || len(value) == 0 && !keepsEmpty {
			continue
		}
		slot := &p.seenIn[(n*331+uint(key[0])*67+uint(key[n/2])*13+uint(key[n-1]))%uint(len(p.seenIn))]
		if *slot == p.text {
			return false
		}
		*slot, isDone = p.text, true
		e.Set(sdk.Root().Ref(key), sdk.Text(value))
	}
	return isDone
}
