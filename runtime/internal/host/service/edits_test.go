package service

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func TestEdits(t *testing.T) {
	const emitted = `{"@timestamp":"2024-05-06T07:08:09.000Z"`
	a, b := path("a"), path("b")
	for name, c := range map[string]struct {
		given string
		edits raw
		want  string
	}{
		"every literal": {`{}`, edit(abi.OpSet, 0, a, array(nil, true, -3, 2.0, math.NaN(), of(abi.Number, "1.50"), of(abi.Missing, ""),
			of(abi.Bytes, "x\xff"), of(abi.JSON, ` {"k": [1]}`), object("k", 1, "k", 2))),
			`{"a":[null,true,-3,2.0,null,1.50,"x�",{"k":[1]},{"k":2}]}`},
		"set missing":       {`{"a":1}`, edit(abi.OpSet, 0, a, b), `{"a":1}`},
		"literal key":       {`{}`, edit(abi.OpSet, 0, path("[a][b]"), 1), `{"[a][b]":1}`},
		"reference":         {`{"a":null}`, edit(abi.OpSet, 0, path(of(abi.Bytes, "[a][b]"), "c"), 1), `{"a":{"b":{"c":1}}}`},
		"array indexes":     {`{"a":[1,2]}`, values(edit(abi.OpSet, 0, path("a", "-1"), 3), edit(abi.OpSet, 0, path("a", "2"), 4)), `{"a":[1,3,4]}`},
		"through a scalar":  {`{"a":1}`, values(edit(abi.OpSet, 0, path("a", "b"), 1), edit(abi.OpSet, 0, b, 1)), `{"a":1}failed`},
		"whole event":       {`{"a":1}`, edit(abi.OpSet, 0, path(), object()), `{"a":1}failed`},
		"timestamp":         {`{}`, edit(abi.OpSet, 0, path("@timestamp"), "2024-01-01T01:00:00+01:00"), `{"@timestamp":"2024-01-01T00:00:00.000Z"}`},
		"bad timestamp":     {`{}`, edit(abi.OpSet, 0, path("@timestamp"), "noon"), `{}failed`},
		"metadata":          {`{}`, edit(abi.OpSet, 0, path("@metadata", "k"), 1), `{"@metadata":{"k":1}}`},
		"event into itself": {`{"a":1}`, values(edit(abi.OpSet, 0, a, 2), edit(abi.OpSet, 0, b, path())), `{"a":2,"b":{"a":2}}`},
		"copies are apart": {`{}`, values(edit(abi.OpSet, 0, a, array(1)), edit(abi.OpSet, 0, b, a), edit(abi.OpAdd, 0, b, 2)),
			`{"a":[1],"b":[1,2]}`},
		"shared literal": {`{} {}`, values(edit(abi.OpSet, all, a, array(1)), edit(abi.OpAdd, 1, a, 2)), `{"a":[1]} {"a":[1,2]}`},
		"add":            {`{} {"a":0} {"a":[0]}`, edit(abi.OpAdd, all, a, 1), `{"a":1} {"a":[0,1]} {"a":[0,1]}`},
		"remove":         {`{"a":[1,2],"b":1}`, values(edit(abi.OpRemove, 0, path("a", "0")), edit(abi.OpRemove, 0, b), edit(abi.OpRemove, 0, path())), `{"a":[2]}`},
		"rename":         {`{"a":1} {"b":2}`, edit(abi.OpRename, all, a, path("c", "d")), `{"c":{"d":1}} {"b":2}`},
		"failed rename":  {`{"a":1,"b":2}`, edit(abi.OpRename, 0, a, path("b", "c")), `{"a":1,"b":2}failed`},
		"tags":           {`{"tags":["x","y"]}`, values(edit(abi.OpTag, 0, "y"), edit(abi.OpTag, 0, "z"), edit(abi.OpUntag, 0, "x")), `{"tags":["y","z"]}`},
		"verdicts": {`{} {} {} {}`, values(edit(abi.OpUnmatched, all), edit(abi.OpDrop, 1), edit(abi.OpFail, 2, "no"), edit(abi.OpMatched, 2), edit(abi.OpMatched, 3)),
			`{}unmatched {}droppedunmatched {}failed {}`},
		"clone": {`{"a":[1]}`, values(edit(abi.OpAdd, 0, a, 2), edit(abi.OpClone, 0), edit(abi.OpAdd, 1, a, 3), edit(abi.OpTag, all, "t")),
			`{"a":[1,2],"tags":["t"]} {"a":[1,2,3]}`},
		"clone of dropped": {`{}`, values(edit(abi.OpDrop, 0), edit(abi.OpClone, 0)), `{}dropped {}`},
		"clone of failed":  {`{}`, values(edit(abi.OpFail, 0, ""), edit(abi.OpClone, 0)), `{}failed {}dropped`},
		"emit":             {`{} {}`, values(edit(abi.OpEmit, all), edit(abi.OpSet, 2, a, 1)), `{} {} ` + emitted + `,"a":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, abi.Filter).begin(strings.Fields(c.given)...)
			r.apply(c.edits)
			r.wantState(c.want)
		})
	}
}

func TestNestingIsBounded(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{}`)
	r.apply(repeat(edit(abi.OpSet, 0, path("a"), path()), 300))
	if reason := r.call.Reason(0); !strings.Contains(reason, "deeper than 200") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestHoldingAndReasons(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{}`, `{"a":1}`)
	long := strings.Repeat("x", 3*maxReasonBytes)
	r.apply(edit(abi.OpHolding, all, 7), edit(abi.OpFail, 0, long), edit(abi.OpSet, 1, path("a", long), 1))
	if c := r.call; c.Holding != 7 || c.Reason(0) != long[:maxReasonBytes] || len(c.Reason(1)) != maxReasonBytes {
		t.Errorf("holding %d, with reasons of %d and %d bytes", c.Holding, len(c.Reason(0)), len(c.Reason(1)))
	}
}

func TestParkedIsFinal(t *testing.T) {
	r := newRig(t, abi.Output).begin(`{}`)
	r.apply(edit(abi.OpParked, 0, "closed"), edit(abi.OpRetryable, all, "later"))
	if c := r.call; c.Verdicts[0] != plugin.Parked || c.Reason(0) != "closed" {
		t.Errorf("verdict %v, reason %q", c.Verdicts[0], c.Reason(0))
	}
}

func TestOutputVerdicts(t *testing.T) {
	r := newRig(t, abi.Output).begin(`{}`, `{}`, `{}`, `{}`)
	r.apply(edit(abi.OpDelivered, 0), edit(abi.OpRejected, 1, "bad"), edit(abi.OpRetryable, all, "later"), edit(abi.OpStalled, 2, "down"))
	want := []plugin.Verdict{plugin.Delivered, plugin.Rejected, plugin.Stalled, plugin.Retryable}
	if c := r.call; !slices.Equal(c.Verdicts, want) || c.Reason(1)+c.Reason(2)+c.Reason(3) != "baddownlater" {
		t.Errorf("verdicts %v, reasons %q %q %q", c.Verdicts, c.Reason(1), c.Reason(2), c.Reason(3))
	}
	if got := violation(func() { r.apply(edit(abi.OpDrop, 0)) }); !strings.Contains(got, "no operation 7") {
		t.Errorf("an output's edit gave %q", got)
	}
}

func nested(depth int) raw {
	var b raw
	for i := depth - 1; i >= 0; i-- {
		b = append(b, words(abi.Header(abi.Array, 4*i))...)
	}
	return b
}

func TestMalformedEdits(t *testing.T) {
	a := path("a")
	for want, edits := range map[string]raw{
		"edit is cut short":    {1, 0},
		"value is cut short":   edit(abi.OpSet, 0, a, values("text")[:6]),
		"no event 1":           edit(abi.OpDrop, 1),
		"no operation 32":      edit(abi.OpDelivered, 0),
		"a field was expected": edit(abi.OpRemove, 0, "a"),
		"no handle 0":          edit(abi.OpRemove, 0, of(abi.Handle, words(0))),
		"step of kind 8":       edit(abi.OpRemove, 0, path(1)),
		"too many steps":       edit(abi.OpRemove, 0, path(repeat(values("a"), 401))),
		"kind 4 and 2 bytes":   edit(abi.OpSet, 0, a, of(abi.Number, "01")),
		"kind 11 and 1 bytes":  edit(abi.OpSet, 0, a, of(abi.JSON, "{")),
		"key is not a string":  edit(abi.OpSet, 0, a, object(1, 1)),
		"nests deeper":         edit(abi.OpSet, 0, a, nested(201)),
		"one event at a time":  edit(abi.OpClone, all),
	} {
		r := newRig(t, abi.Filter).begin(`{}`)
		if got := violation(func() { r.apply(edits) }); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
