package dlq

import "github.com/wasmpipe/wasmpipe/runtime/internal/event"

// AppendJSON appends the letter as operators see it, using arena to do so.
func (l *Letter) AppendJSON(dst []byte, arena *event.Arena, pipeline string) ([]byte, error) {
	e, err := arena.Restore(event.View(l.Event))
	if err != nil {
		return dst, err
	}
	shown := arena.Object()
	shown = arena.Put(shown, "time", arena.Time(l.Time))
	shown = arena.Put(shown, "pipeline", event.String(pipeline))
	shown = arena.Put(shown, "plugin", event.String(l.Plugin))
	shown = arena.Put(shown, "reason", event.String(l.Reason))
	shown = arena.Put(shown, "retryable", event.Bool(l.Exhausted))
	shown = arena.Put(shown, "event", e.Fields())
	return arena.Put(shown, "metadata", e.Metadata()).AppendJSON(dst), nil
}

// AppendJSON appends the group as operators see it, using arena to do so.
func (g *Group) AppendJSON(dst []byte, arena *event.Arena, pipeline string) []byte {
	shown := arena.Object()
	shown = arena.Put(shown, "count", arena.Int(g.Count))
	shown = arena.Put(shown, "pipeline", event.String(pipeline))
	shown = arena.Put(shown, "plugin", event.String(g.Plugin))
	shown = arena.Put(shown, "reason", event.String(g.Reason))
	shown = arena.Put(shown, "varies", event.Bool(g.IsVaried))
	shown = arena.Put(shown, "first", arena.Time(g.First))
	return arena.Put(shown, "last", arena.Time(g.Last)).AppendJSON(dst)
}
