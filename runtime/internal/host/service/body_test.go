package service

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func TestQuotedEvents(t *testing.T) {
	const first, second = `"\"é\"\n\\"`, `""`
	for _, test := range []struct {
		form  abi.Form
		want  string
		sizes []uint32
	}{
		{abi.FormQuoted, first + "\n" + second + "\n", []uint32{13, 3}},
		{abi.FormQuoted | abi.FormBare, first + second, []uint32{12, 2}},
		{abi.FormQuoted | abi.FormCommas, first + "," + second, nil},
		{abi.FormQuoted | abi.FormJSON | abi.FormCommas, `"{\"m\":\"\\\"é\\\"\\n\\\\\"}","{}"`, nil},
	} {
		r := newRig(t, abi.Output).begin(`{"m":`+first+`}`, `{}`)
		r.plugin.Codec = func(dst []byte, e *event.Event) []byte {
			return append(append(dst, e.Fields().Get("m").Text()...), '\n')
		}
		r.ask(abi.ServiceStdoutWrite, array(events(0, 2, test.form)))
		if got := r.stdout.String(); got != test.want {
			t.Errorf("form %d gave %s, want %s", test.form, got, test.want)
		}
		if test.sizes != nil {
			r.wantReply(indexes(test.sizes...), abi.ServiceEventSizes, int(test.form))
		}
	}
}
