package elasticsearch

import (
	"errors"
	"strconv"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

const (
	defaultIndex = "logstash-%{+yyyy.MM.dd}"
	// maxIDBytes is the server's limit. It answers a longer id by refusing the whole bulk.
	maxIDBytes = 512
)

type action uint8

const (
	actionIndex action = iota
	actionCreate
	actionUpdate
	actionDelete
)

func parseAction(name []byte) (action, bool) {
	switch string(name) {
	case "index":
		return actionIndex, true
	case "create":
		return actionCreate, true
	case "update":
		return actionUpdate, true
	case "delete":
		return actionDelete, true
	}
	return 0, false
}

// operation is what to do with one event, and the line of a bulk that says so.
type operation struct {
	action action
	line   []byte
	// source says what the document of an index or create is made of: the event, text, or both.
	source documentSource
	text   []byte
}

type documentSource uint8

const (
	eventOnly documentSource = iota
	// eventThenText leaves the event unclosed, for text that adds members and closes it.
	eventThenText
	textOnly
)

// setting is an option's text for each event.
type setting struct {
	option, source string
	// constant is the text if no event changes it. Otherwise that is in column.
	constant []byte
	varies   bool
	column   sdk.Column
}

func newSetting(s *sdk.Setup, option, source string) (setting, error) {
	if !strings.Contains(source, "%{") {
		return setting{option: option, source: source, constant: []byte(source)}, nil
	}
	template, err := sdk.NewTemplate(source, sdk.ForName)
	if err != nil {
		return setting{}, errors.New(option + ": " + err.Error())
	}
	return setting{option: option, source: source, varies: true, column: s.Read(template)}, nil
}

func (s *setting) of(e sdk.Outgoing) (text []byte, ok bool) {
	if !s.varies {
		return s.constant, true
	}
	v := e.Get(s.column)
	return v.Data, v.Kind != sdk.Missing
}

// The places of the settings in an addresser.
const (
	atAction = iota
	atIndex
	atID
	atRouting
	atPipeline
	settingCount
)

// addresser works out where each event goes.
type addresser struct {
	settings      [settingCount]setting
	stream        *dataStream // nil if events go to index
	chosenByEvent choices
}

// choices says which parts of an address depend on the event, which is then to blame if they are wrong.
type choices struct{ action, index, pipeline bool }

func newAddresser(s *sdk.Setup, o *options) (a *addresser, err error) {
	a = new(addresser)
	if a.stream, err = newDataStream(s, o); err != nil {
		return nil, err
	}
	action := "index"
	if a.stream != nil {
		action = "create"
	}
	for i, option := range [settingCount]struct {
		name     string
		given    sdk.Template
		fallback string
	}{
		atAction: {"action", o.Action, action}, atIndex: {"index", o.Index, defaultIndex}, atID: {"document_id", o.DocumentID, ""},
		atRouting: {"routing", o.Routing, ""}, atPipeline: {"pipeline", o.Pipeline, ""},
	} {
		source := option.fallback
		if option.given.IsSet() {
			source = option.given.String()
		}
		if source == "" && option.given.IsSet() && i <= atID {
			return nil, errors.New(option.name + " is empty")
		}
		if i == atIndex && a.stream != nil {
			continue
		}
		if a.settings[i], err = newSetting(s, option.name, source); err != nil {
			return nil, err
		}
	}
	a.chosenByEvent = choices{a.settings[atAction].varies, a.settings[atIndex].varies || a.stream != nil && a.stream.routed, a.settings[atPipeline].varies}
	if a.settings[atAction].varies {
		return a, nil
	}
	_, err = a.action(a.settings[atAction].constant)
	return a, err
}

// writeTo puts a constant name in the place of index.
func (a *addresser) writeTo(alias string) {
	a.settings[atIndex] = setting{option: "ilm_rollover_alias", source: alias, constant: []byte(alias)}
	a.chosenByEvent.index = false
}

func (a *addresser) action(name []byte) (action, error) {
	action, ok := parseAction(name)
	switch {
	case !ok:
		return 0, errors.New("action must be index, create, update or delete, not " + strconv.Quote(string(name)))
	case a.stream != nil && action != actionCreate:
		return 0, errors.New("a data stream takes only the action create, not " + string(name))
	case action >= actionUpdate && a.settings[atID].source == "":
		return 0, errors.New("the action " + string(name) + " needs document_id")
	}
	return action, nil
}

// appendLine appends the line that precedes e in a bulk. An error is a reason to reject e.
func (a *addresser) appendLine(dst []byte, e sdk.Outgoing) ([]byte, action, error) {
	var texts [settingCount][]byte
	for i := range a.settings {
		s := &a.settings[i]
		var ok bool
		if texts[i], ok = s.of(e); !ok {
			return nil, 0, errors.New("the event lacks a field of " + s.option + " " + s.source)
		}
	}
	if a.stream != nil {
		texts[atIndex] = a.stream.name(e)
	}
	action, err := a.action(texts[atAction])
	if err == nil {
		err = a.check(texts[atIndex], texts[atID])
	}
	if err != nil {
		return nil, 0, err
	}
	dst = append(append(append(dst, `{"`...), texts[atAction]...), `":{"_index":`...)
	dst = sdk.Text(texts[atIndex]).AppendJSON(dst)
	dst = appendMember(dst, `,"_id":`, texts[atID])
	dst = appendMember(dst, `,"routing":`, texts[atRouting])
	dst = appendMember(dst, `,"pipeline":`, texts[atPipeline])
	return append(dst, "}}\n"...), action, nil
}

func (a *addresser) check(index, id []byte) error {
	switch {
	case len(index) == 0:
		return errors.New("the event gives an empty index")
	case index[0] == '<' && !strings.HasPrefix(a.settings[atIndex].source, "<"):
		return errors.New("the event gives the index " + strconv.Quote(string(index)) + ", which the server would take for date math")
	case len(id) == 0 && a.settings[atID].source != "":
		return errors.New("the event gives an empty document_id")
	case len(id) > maxIDBytes:
		return errors.New("the event gives a document_id of " + strconv.Itoa(len(id)) + " bytes; the limit is " + strconv.Itoa(maxIDBytes))
	}
	return nil
}

func appendMember(dst []byte, key string, text []byte) []byte {
	if len(text) == 0 {
		return dst
	}
	return sdk.Text(text).AppendJSON(append(dst, key...))
}
