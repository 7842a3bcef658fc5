// Package decorate applies the options that all filters and inputs share:
// add_field, remove_field, add_tag and remove_tag.
package decorate

import (
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

// Spec is the options as written. Names and values may hold sprintf.
type Spec struct {
	AddField    []AddField `json:"add_field,omitempty"`
	RemoveField []string   `json:"remove_field,omitempty"`
	AddTag      []string   `json:"add_tag,omitempty"`
	RemoveTag   []string   `json:"remove_tag,omitempty"`
	// Arrival is for inputs only.
	Arrival Arrival `json:"arrival,omitzero"`
}

// AddField adds each of Values to a field.
type AddField struct {
	Field  string   `json:"field"`
	Values []string `json:"values"`
}

// Decorations is a compiled Spec. It is immutable.
type Decorations struct {
	Spec        Spec
	addField    []addField
	removeField []sprintf.Field
	addTag      []*sprintf.Template
	removeTag   []*sprintf.Template
	// defaultPaths has the field of each of the Arrival's Defaults.
	defaultPaths []event.Path
}

type addField struct {
	field  sprintf.Field
	values []*sprintf.Template
}

// Compile returns nil for a Spec that does nothing.
func Compile(spec Spec) (d *Decorations, err error) {
	if len(spec.AddField)+len(spec.RemoveField)+len(spec.AddTag)+len(spec.RemoveTag) == 0 && spec.Arrival.isEmpty() {
		return nil, nil
	}
	if fixed := spec.Arrival.Fixed; fixed != nil && fixed.Value == nil {
		return nil, fmt.Errorf("the field %q has no value", fixed.Name)
	}
	d = &Decorations{Spec: spec, addField: make([]addField, len(spec.AddField))}
	for i, add := range spec.AddField {
		if d.addField[i].field, err = sprintf.CompileField(add.Field); err == nil {
			d.addField[i].values, err = compileAll(add.Values, sprintf.Compile)
		}
		if err != nil {
			return nil, fmt.Errorf("add_field: %w", err)
		}
	}
	if d.removeField, err = compileAll(spec.RemoveField, sprintf.CompileField); err != nil {
		return nil, fmt.Errorf("remove_field: %w", err)
	}
	if d.addTag, err = compileAll(spec.AddTag, sprintf.Compile); err != nil {
		return nil, fmt.Errorf("add_tag: %w", err)
	}
	if d.removeTag, err = compileAll(spec.RemoveTag, sprintf.Compile); err != nil {
		return nil, fmt.Errorf("remove_tag: %w", err)
	}
	d.defaultPaths = pathsOf(spec.Arrival.Defaults)
	return d, nil
}

func compileAll[T any](texts []string, compile func(string) (T, error)) (_ []T, err error) {
	compiled := make([]T, len(texts))
	for i, text := range texts {
		if compiled[i], err = compile(text); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

// Apply decorates e. A field that cannot be added does not stop the rest,
// which may be removing something sensitive; its error is returned.
func (d *Decorations) Apply(e *event.Event, now func() time.Time) (err error) {
	for i := range d.addField {
		key, hasKey := d.addField[i].field.Key()
		path := d.addField[i].field.Path(e, now)
		for _, value := range d.addField[i].values {
			text, _ := value.Render(e, now)
			if hasKey && e.SetNewKey(key, event.String(text)) {
				continue
			}
			if failure := e.Add(path, event.String(text)); failure != nil {
				err = failure
			}
		}
	}
	for i := range d.removeField {
		if key, ok := d.removeField[i].Key(); ok {
			e.RemoveKey(key)
		} else {
			e.Remove(d.removeField[i].Path(e, now))
		}
	}
	for _, tag := range d.addTag {
		text, _ := tag.Render(e, now)
		e.AppendTag(text)
	}
	for _, tag := range d.removeTag {
		text, _ := tag.Render(e, now)
		e.Untag(text)
	}
	return err
}
