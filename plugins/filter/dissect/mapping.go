package dissect

import (
	"cmp"
	"slices"

	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// mapping is one pattern and its source. The host's matcher does the scanning,
// which is several times faster there, and assigns the plain fields.
type mapping struct {
	source     sdk.Field
	everyEvent *sdk.Jobs
	pieces     []piece
	pattern    *sdk.Pattern
	extractor  sdk.Extractor
	// derived are the fields that depend on others, in the order in which they are set.
	derived []derivation

	// texts has the subject of each job that cut is given.
	texts   [][]byte
	matched []sdk.Event
	jobs    []int
	current sdk.Table
	joined  []byte
}

// derivation is all the + pieces of one name, or one & piece, by their indexes.
type derivation struct {
	field  sdk.Field
	pieces []int
}

func newMapping(source, pattern string) (m *mapping, err error) {
	m = new(mapping)
	if m.source, err = sdk.NewField(source); err != nil {
		return nil, err
	}
	if m.pieces, err = parsePattern(pattern); err != nil {
		return nil, err
	}
	if m.pattern, err = sdk.NewPattern(expression(m.pieces)); err != nil {
		return nil, err
	}
	var captures []sdk.Capture
	var indirects []derivation
	for i, p := range m.pieces {
		if p.role == skip {
			continue
		}
		field, err := sdk.NewField(p.name)
		same := slices.IndexFunc(m.derived, func(d derivation) bool { return reference.Bracketed(d.field.String()) == reference.Bracketed(p.name) })
		switch {
		case err != nil:
			return nil, err
		case p.role == plain:
			captures = append(captures, sdk.Capture{Group: i + 1, Field: field, KeepEmpty: true})
		case p.role == indirect:
			indirects = append(indirects, derivation{field, []int{i}})
		case same < 0:
			m.derived = append(m.derived, derivation{field, []int{i}})
		default:
			m.derived[same].pieces = append(m.derived[same].pieces, i)
			slices.SortStableFunc(m.derived[same].pieces, func(a, b int) int { return m.pieces[a].order - m.pieces[b].order })
		}
	}
	m.derived, m.everyEvent, m.extractor = append(m.derived, indirects...), sdk.AllOf(m.source), m.pattern.Bind(captures)
	return m, nil
}

func (m *mapping) isPlain() bool { return len(m.derived) == 0 }

// cut sets the fields of each job whose text fits.
func (m *mapping) cut(jobs *sdk.Jobs) []sdk.Status {
	statuses := sdk.Extract(jobs, m.extractor)
	if m.isPlain() {
		return statuses
	}
	m.matched, m.jobs = m.matched[:0], m.jobs[:0]
	for job, status := range statuses {
		if status == sdk.StatusOK {
			m.matched, m.jobs = append(m.matched, jobs.Event(job)), append(m.jobs, job)
		}
	}
	matches := m.pattern.Find(jobs, 1)
	for _, d := range m.derived {
		m.current.ReadEvents(m.matched, d.field)
		for row, e := range m.matched {
			text, spans := m.texts[m.jobs[row]], matches.Spans(m.jobs[row])
			m.derive(e, d, m.current.Get(row, 0), func(piece int) []byte { return text[spans[2*piece+2]:spans[2*piece+3]] })
		}
	}
	return statuses
}

// derive sets one derived field, given what the event has under its name.
func (m *mapping) derive(e sdk.Event, d derivation, current sdk.Value, textOf func(piece int) []byte) {
	own := d.pieces[0]
	if m.pieces[own].role == appended {
		m.joined = append(m.joined[:0], values.Text(current)...)
		for n, piece := range d.pieces {
			if n > 0 || current.Exists() {
				m.joined = append(m.joined, cmp.Or(m.pieces[piece].before, " ")...)
			}
			m.joined = append(m.joined, textOf(piece)...)
		}
		e.Set(d.field, sdk.Text(m.joined))
		return
	}
	name := values.Text(current)
	for i := 0; current.Kind == sdk.Missing && i < len(m.pieces); i++ {
		if i != own && m.pieces[i].name == m.pieces[own].name {
			name = textOf(i)
			break
		}
	}
	if len(name) > 0 {
		e.Set(sdk.Root().Ref(name), sdk.Text(textOf(own)))
	}
}
