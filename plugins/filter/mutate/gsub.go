package mutate

import (
	"bytes"
	"errors"
	"slices"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// substitution is one triple of the gsub option.
type substitution struct {
	*plan
	field      sdk.Field
	everyEvent *sdk.Jobs
	column     sdk.Column
	// A part that holds sprintf comes with each event, in a column after the field's. Otherwise its column is 0.
	expressionColumn, replacementColumn sdk.Column

	// These are the latest event's, where they vary.
	expression  []byte
	pattern     *sdk.Pattern
	replacement replacement

	jobs sdk.Jobs
}

func (p *plan) gsub(triples []string) {
	if len(triples)%3 != 0 {
		p.refuse("gsub", "each substitution needs three items: a field, a regular expression and a replacement")
		return
	}
	for triple := range slices.Chunk(triples, 3) {
		s := &substitution{plan: p}
		if err := s.compile(triple[0], triple[1], triple[2]); err != nil {
			p.refuse("gsub of "+triple[0], err.Error())
			return
		}
		p.add(s.run, s.field)
	}
}

func (s *substitution) compile(field, expressionText, replacementText string) (err error) {
	if s.field, err = sdk.NewField(field); err != nil {
		return err
	}
	expression, err := sdk.NewTemplate(expressionText, sdk.ForText)
	if err != nil {
		return err
	}
	replacement, err := sdk.NewTemplate(replacementText, sdk.ForText)
	if err != nil {
		return err
	}
	sources := []source{s.field}
	if !expression.IsConstant() {
		s.expressionColumn, sources = sdk.Column(len(sources)), append(sources, expression)
	} else if s.pattern, err = sdk.NewPattern(expressionText); err != nil {
		return err
	}
	if len(sources) > 1 || !replacement.IsConstant() {
		s.replacementColumn, sources = sdk.Column(len(sources)), append(sources, replacement)
	} else if err = s.replacement.parse([]byte(replacementText), s.pattern.Groups); err != nil {
		return err
	}
	s.everyEvent, s.column = sdk.AllOf(s.field), s.read(sources...)
	return nil
}

func (s *substitution) run(b *sdk.Batch) {
	var found sdk.Matches
	if s.expressionColumn == 0 {
		found = s.pattern.Find(s.everyEvent, 0)
	}
	for i := range b.Len() {
		var err error
		switch v := s.values.Get(i, s.column); {
		case v.Kind == sdk.String && s.expressionColumn == 0:
			if found.Statuses[i] != sdk.StatusNoMatch {
				err = s.setText(b.Event(i), v.Data, &found, i)
			}
		case v.Kind == sdk.String || v.Kind == sdk.Array:
			err = s.substituteAlone(b.Event(i), v)
		}
		if err != nil {
			b.Event(i).Fail("gsub of " + s.field.String() + ": " + err.Error())
		}
	}
}

// substituteAlone serves what the search of the whole batch cannot: an array, or a pattern from the event.
func (s *substitution) substituteAlone(e sdk.Event, v sdk.Value) error {
	if err := s.loadPattern(e); err != nil {
		return err
	}
	s.jobs.Reset()
	if v.Kind == sdk.String {
		s.jobs.AddFrom(e, &s.field)
		found := s.pattern.Find(&s.jobs, 0)
		return s.setText(e, v.Data, &found, 0)
	}
	for item := range v.Items() {
		s.jobs.Add(e, item)
	}
	found := s.pattern.Find(&s.jobs, 0)
	if err := s.loadReplacement(e); err != nil {
		return err
	}
	array, job := s.begin(sdk.Array), 0
	for item := range v.Items() {
		if item.Kind != sdk.String {
			s.scratch.Value(item)
		} else if _, err := s.appendSubstituted(item.Data, &found, job); err != nil {
			return err
		}
		job++
	}
	e.Set(s.field, s.scratch.End(array))
	return nil
}

func (s *substitution) loadPattern(e sdk.Event) (err error) {
	if s.expressionColumn == 0 {
		return nil
	}
	expression := s.values.Get(e.Index(), s.column+s.expressionColumn).Data
	if s.pattern == nil || !bytes.Equal(expression, s.expression) {
		s.expression = append(s.expression[:0], expression...)
		s.pattern, err = sdk.TemporaryPattern(s.expression)
	}
	return err
}

func (s *substitution) loadReplacement(e sdk.Event) error {
	if s.replacementColumn == 0 {
		return nil
	}
	return s.replacement.parse(s.values.Get(e.Index(), s.column+s.replacementColumn).Data, s.pattern.Groups)
}

func (s *substitution) setText(e sdk.Event, text []byte, found *sdk.Matches, job int) error {
	if err := s.loadReplacement(e); err != nil {
		return err
	}
	s.scratch = s.scratch[:0]
	result, err := s.appendSubstituted(text, found, job)
	if err == nil {
		e.Set(s.field, result)
	}
	return err
}

// appendSubstituted adds a string to s.scratch, and returns a view of it.
func (s *substitution) appendSubstituted(text []byte, found *sdk.Matches, job int) (sdk.Value, error) {
	if found.Statuses[job] == sdk.StatusTimeout {
		return sdk.Value{}, errors.New("the regular expression used up its step budget")
	}
	mark, copied, width := s.scratch.Begin(sdk.String), int32(0), 2*len(s.pattern.Groups)
	for spans := found.Spans(job); len(spans) > 0; spans = spans[width:] {
		s.scratch = append(s.scratch, text[copied:max(copied, spans[0])]...)
		s.scratch, copied = s.replacement.appendTo(s.scratch, text, spans[:width]), spans[1]
	}
	s.scratch = append(s.scratch, text[copied:]...)
	return s.scratch.End(mark), nil
}
