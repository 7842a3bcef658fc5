package event

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

// model is an immutable value: an ordered map, a list, or the JSON of a scalar. Nil is missing.
type model struct {
	kind   abi.Kind
	text   string
	keys   []string
	values []*model
}

func (m *model) exists() bool { return m != nil && m.kind != abi.Null }

func (m *model) String() string {
	if m == nil {
		return "null"
	}
	parts := make([]string, len(m.values))
	for i, v := range m.values {
		if parts[i] = v.String(); m.kind == abi.Object {
			parts[i] = `"` + m.keys[i] + `":` + parts[i]
		}
	}
	switch m.kind {
	case abi.Object:
		return "{" + strings.Join(parts, ",") + "}"
	case abi.Array:
		return "[" + strings.Join(parts, ",") + "]"
	}
	return m.text
}

func (m *model) find(key string) int {
	if m.kind != abi.Array {
		return slices.Index(m.keys, key)
	}
	i, err := strconv.Atoi(key)
	if i < 0 {
		i += len(m.values)
	}
	if err != nil || i < 0 || i >= len(m.values) {
		return -1
	}
	return i
}

func (m *model) get(path Path) *model {
	for _, key := range path {
		if m == nil || m.find(key) < 0 {
			return nil
		}
		m = m.values[m.find(key)]
	}
	return m
}

// set returns nil if path leads nowhere. A nil v removes what is there.
func (m *model) set(path Path, v *model) *model {
	if !m.exists() {
		m = &model{kind: abi.Object}
	}
	out, i := &model{kind: m.kind, keys: slices.Clone(m.keys), values: slices.Clone(m.values)}, m.find(path[0])
	if i < 0 {
		if i = len(m.values); m.kind != abi.Object && (m.kind != abi.Array || path[0] != strconv.Itoa(i)) {
			return nil
		}
		out.keys, out.values = append(out.keys, path[0]), append(out.values, nil)
	}
	if len(path) > 1 {
		if v = out.values[i].set(path[1:], v); v == nil {
			return nil
		}
	}
	if out.values[i] = v; v == nil {
		out.keys, out.values = slices.Delete(out.keys, i, i+1), slices.Delete(out.values, i, i+1)
	}
	return out
}

func (m *model) add(path Path, v *model) *model {
	old := m.get(path)
	if !old.exists() {
		return m.set(path, v)
	}
	if old.kind != abi.Array {
		old = (&model{kind: abi.Array}).set(Path{"0"}, old)
	}
	return m.set(path, old.set(Path{strconv.Itoa(len(old.values))}, v))
}

// pair is an event and what it should hold, with its metadata as one more member.
type pair struct {
	event *Event
	model *model
}

func (p pair) check(t *testing.T, step int) {
	got := string(p.event.AppendJSON(nil)) + string(p.event.Metadata().AppendJSON(nil))
	if want := p.model.set(Path{KeyMetadata}, nil).String() + p.model.get(Path{KeyMetadata}).String(); got != want {
		t.Fatalf("step %d:\n got %s\nwant %s", step, got, want)
	}
}

func (p *pair) edit(t *testing.T, random *rand.Rand, randomPath func() Path) {
	e, path, other := p.event, randomPath(), randomPath()
	n := strconv.Itoa(random.IntN(1000))
	fresh := pick(random, &model{kind: abi.Number, text: n}, &model{kind: abi.String, text: `"\n` + n + `"`},
		&model{kind: abi.Null, text: "null"}, &model{kind: abi.Object}, &model{kind: abi.Object}, &model{kind: abi.Array})
	v, _ := e.arena.ParseJSON(fresh.String())
	old, want := p.model.get(path), p.model
	if got := e.Get(path); string(got.AppendJSON(nil)) != old.String() || (got.Kind() == abi.Missing) != (old == nil) {
		t.Fatalf("Get(%s) = %s, want %s", path, got.AppendJSON(nil), old)
	}
	var err error
	switch choice := random.IntN(12); {
	case choice < 5:
		err, want = e.Set(path, v), want.set(path, fresh)
	case choice < 7:
		err, want = e.Add(path, v), want.add(path, fresh)
	case choice < 9:
		if e.Remove(path); old != nil {
			want = want.set(path, nil)
		}
	case choice < 11:
		if err = e.Rename(path, other); old != nil {
			want = want.set(path, nil).set(other, old)
		}
	case old != nil && len(old.String()) < 200:
		shared := e.Get(path)
		e.arena.Freeze()
		err, want = e.Set(other, shared), want.set(other, old)
	}
	if (err != nil) != (want == nil) {
		t.Fatalf("%s and %s in %s: error %v", path, other, p.model, err)
	}
	if want != nil {
		p.model = want
	}
}

func TestEditsAndSnapshotsAgreeWithOrderedMaps(t *testing.T) {
	random, a, widest := rand.New(rand.NewPCG(3, 4)), NewArena(), 0
	for round := range 24 {
		a.Reset()
		e, _ := a.Restore("{}")
		empty := &model{kind: abi.Object}
		pairs := []pair{{e, empty.set(Path{KeyMetadata}, empty)}}
		keys := []int{2, 6, 90}[round%3]
		randomPath := func() Path {
			path := append(pick(random, nil, nil, nil, Path{KeyMetadata}, Path{"wide"}), "k"+strconv.Itoa(random.IntN(keys)))
			for random.IntN(4) == 0 {
				path = append(path, pick(random, "k0", "k1", "", "0", "1", "-1"))
			}
			return path
		}
		for step := range 700 {
			p := &pairs[pick(random, 0, 0, random.IntN(len(pairs)))]
			switch random.IntN(100) {
			case 0:
				pairs = append(pairs, pair{p.event.Clone(), p.model})
			case 1:
				snapshot := *p.event
				a.Freeze()
				pairs = append(pairs, pair{&snapshot, p.model})
			default:
				p.edit(t, random, randomPath)
			}
			if step%50 == 49 {
				for _, p := range pairs {
					p.check(t, step)
				}
			}
		}
		widest = max(widest, e.Fields().Len())
	}
	if widest <= indexFrom {
		t.Errorf("no object grew past %d keys", widest)
	}
}
