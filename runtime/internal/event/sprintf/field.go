package sprintf

import (
	"strings"
	"time"
	"unique"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Field is a field reference that may hold sprintf. It is immutable.
type Field struct {
	fixed    event.Path
	key      event.Key
	hasKey   bool
	template *Template
	// name has all plugins share one copy of a field's name, so that their keys compare by address.
	name unique.Handle[string]
}

// CompileField reads a field reference.
func CompileField(reference string) (Field, error) {
	if strings.Contains(reference, "%{") {
		template, err := Compile(reference)
		if err != nil || !template.IsConstant() {
			return Field{template: template}, err
		}
	}
	path, err := event.ParsePath(reference)
	f := Field{fixed: path}
	if len(path) == 1 {
		f.name = unique.Make(path[0])
		path[0] = f.name.Value()
		f.key, f.hasKey = path.Key()
	}
	return f, err
}

// Key is event.Path.Key for a reference that holds no sprintf.
func (f *Field) Key() (event.Key, bool) { return f.key, f.hasKey }

// Limit is Template.Limit for any sprintf in the reference.
func (f *Field) Limit(size int) {
	if f.template != nil {
		f.template.Limit(size)
	}
}

// Path returns where the field is in e. Expanded text that is no reference is one literal key.
func (f *Field) Path(e *event.Event, now func() time.Time) event.Path {
	if f.template == nil {
		return f.fixed
	}
	return f.expand(e, now)
}

func (f *Field) expand(e *event.Event, now func() time.Time) event.Path {
	reference, _ := f.template.Render(e, now)
	path, _ := event.AppendPath(nil, reference)
	return path
}
