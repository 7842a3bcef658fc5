package mutate

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

func (p *plan) coerce(field sdk.Field, text sdk.Template) {
	p.edit(field, func(e sdk.Event, v sdk.Value) {
		if v.Kind == sdk.Null {
			e.SetFrom(field, &text)
		}
	})
}

func (p *plan) rename(from, to sdk.Field) {
	p.add(func(b *sdk.Batch) { b.All().Rename(from, to) }, from, to)
}

func (p *plan) update(field sdk.Field, text sdk.Template) {
	p.edit(field, func(e sdk.Event, _ sdk.Value) { e.SetFrom(field, &text) })
}

func (p *plan) replace(field sdk.Field, text sdk.Template) {
	p.add(func(b *sdk.Batch) { b.All().SetFrom(field, &text) }, field)
}

// copy is one edit for the whole batch, unless it has a null to leave uncopied.
func (p *plan) copy(from, to sdk.Field) {
	column := p.read(from)
	p.add(func(b *sdk.Batch) {
		hasNull := false
		for i := 0; i < b.Len() && !hasNull; i++ {
			hasNull = p.values.Get(i, column).Kind == sdk.Null
		}
		if !hasNull {
			b.All().SetFrom(to, &from)
			return
		}
		for i := range b.Len() {
			if p.values.Get(i, column).Exists() {
				b.Event(i).SetFrom(to, &from)
			}
		}
	}, to)
}

func (p *plan) merge(into sdk.Field, sources []sdk.Field) {
	for _, from := range sources {
		column, warned := p.read(into, from), false
		p.add(func(b *sdk.Batch) {
			for i := range b.Len() {
				if !p.mergeValues(b.Event(i), into, p.values.Get(i, column), p.values.Get(i, column+1)) && !warned {
					warned = true
					sdk.Log(sdk.LevelWarn, "not merging "+from.String()+" into "+into.String()+" in events where only one of them is an object")
				}
			}
		}, into)
	}
}

// mergeValues reports false if the two cannot be merged, which is no failure in Logstash.
func (p *plan) mergeValues(e sdk.Event, into sdk.Field, have, added sdk.Value) bool {
	if (have.Kind == sdk.Object) != (added.Kind == sdk.Object) {
		return false
	}
	if have.Kind == sdk.Object {
		for key, member := range added.Members() {
			e.Set(into.Key(key), member)
		}
		return true
	}
	mark := p.begin(sdk.Array)
	for _, v := range [...]sdk.Value{have, added} {
		if v.Kind == sdk.Array {
			p.scratch = append(p.scratch, v.Data...)
		} else if v.Exists() {
			p.scratch.Value(v)
		}
	}
	e.Set(into, p.scratch.End(mark))
	return true
}
