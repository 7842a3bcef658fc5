package host

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

const fullManifest = `{"abi":1,"later":[1],"features":["clock","filter.retry"],"plugins":[
{"name":"a","kind":"filter","threadsafe":true,"options":[{"name":"n","type":"int","default":9007199254740993}]},
{"name":"a","kind":"output","stdout":true,"unsupported":{"x":"y"}}]}`

// asValue returns a manifest in its other form.
func asValue(t testing.TB, text string) []byte {
	v, ok := event.NewArena().ParseJSON(text)
	if !ok {
		t.Fatalf("not JSON: %s", text)
	}
	var b abi.Buffer
	wire.Append(&b, v)
	return b
}

func TestBothFormsOfManifestAgree(t *testing.T) {
	want := &abi.Manifest{ABI: 1, Features: []string{"clock", "filter.retry"}, Plugins: []abi.Plugin{
		{Name: "a", Kind: abi.Filter, Threadsafe: true, Options: []abi.Option{{Name: "n", Type: abi.TypeInt, Default: json.Number("9007199254740993")}}},
		{Name: "a", Kind: abi.Output, Stdout: true, Unsupported: map[string]string{"x": "y"}},
	}}
	for _, answer := range [][]byte{[]byte(fullManifest), asValue(t, fullManifest)} {
		if got, err := parseManifest(answer); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestBadManifests(t *testing.T) {
	for _, c := range [][2]string{
		{``, "no manifest"},
		{`{"abi":1`, "not valid"},
		{fullManifest + "{}", "not valid"},
		{strings.Repeat("[", 100_000), "not valid"},
		{`{"abi":1,"plugins":{}}`, "not valid"},
		{"\x47\x00\x00\x00\x01\x00\x00\x00", "key is not a string"},
		{`null`, `no "abi"`},
		{`{"abi":2,"plugins":"of another shape"}`, "ABI version 2"},
		{`{"abi":1,"features":["teleport"]}`, `feature "teleport"`},
		{`{"abi":1}`, "no plugin"},
		{`{"abi":1,"plugins":[{"name":"../a","kind":"filter"}]}`, `"../a"`},
		{`{"abi":1,"plugins":[{"name":"a","kind":"input"}]}`, `kind "input"`},
		{`{"abi":1,"plugins":[{"name":"a","kind":"filter","stdout":true}]}`, "only outputs"},
		{`{"abi":1,"plugins":[{"name":"a","kind":"filter"},{"name":"a","kind":"filter"}]}`, "twice"},
	} {
		if _, err := parseManifest([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80s: got %v, want %q", c[0], err, c[1])
		}
	}
}

// checkParse holds that what is accepted is usable, and is accepted again as a value.
func checkParse(t *testing.T, answer []byte) (accepted bool) {
	m, err := parseManifest(answer)
	if err != nil {
		return false
	}
	if m.ABI != abi.Version || len(m.Plugins) == 0 || slices.ContainsFunc(m.Plugins, func(p abi.Plugin) bool {
		return p.Name == "" || strings.ContainsAny(p.Name, "/. \n\"") || p.Kind != abi.Filter && p.Kind != abi.Output
	}) {
		t.Fatalf("accepted %q as %+v", answer, m)
	}
	text, err := json.Marshal(m)
	if _, shallow := event.NewArena().ParseJSON(string(text)); err == nil && shallow {
		_, err = parseManifest(asValue(t, string(text)))
	}
	if err != nil {
		t.Fatalf("%q does not survive a round trip: %v", answer, err)
	}
	return true
}

func TestDamagedManifests(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	forms := [][]byte{[]byte(fullManifest), asValue(t, fullManifest)}
	for i := range 5000 {
		answer := slices.Clone(forms[i%2])
		for range 1 + random.IntN(2) {
			if at := random.IntN(len(answer)); random.IntN(4) == 0 {
				answer = slices.Delete(answer, at, at+1)
			} else {
				answer[at] ^= 1 << random.IntN(8)
			}
		}
		if checkParse(t, answer) {
			accepted++
		}
	}
	if accepted < 100 || accepted > 4000 {
		t.Errorf("%d of 5000 were accepted, which tests too little", accepted)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(fullManifest))
	f.Add(asValue(f, fullManifest))
	f.Fuzz(func(t *testing.T, answer []byte) { checkParse(t, answer) })
}
