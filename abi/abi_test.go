package abi

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func sample() (Buffer, Value) {
	var b Buffer
	object := b.Begin(Object)
	b.String("text")
	b.String("a\"\\\n\x01é")
	b.String("list")
	list := b.Begin(Array)
	b.Null()
	b.Bool(true)
	b.Bool(false)
	b.Int(math.MinInt64)
	b.Float(2)
	b.Value(Value{Number, []byte("1.50")})
	b.Value(Value{JSON, []byte("{}")})
	b.Handle(7)
	b.End(b.Begin(Array))
	b.End(list)
	v := b.End(object)
	return b, v
}

func TestBufferReadsBack(t *testing.T) {
	const want = `{"text":"a\"\\\n\u0001é","list":[null,true,false,-9223372036854775808,2.0,1.50,{},null,[]]}`
	b, built := sample()
	v, rest, ok := Next(b)
	if !ok || len(rest) != 0 || v.String() != want || built.String() != want {
		t.Fatalf("got %s and %s, with %d bytes left", v, built, len(rest))
	}
	items := 0
	for range v.Get("list").Items() {
		items++
	}
	if items != 9 || v.Get("text").String() != "a\"\\\n\x01é" || v.Get("absent").Kind != Missing || v.Get("list").Get("text").Exists() {
		t.Errorf("%d items, text %q", items, v.Get("text"))
	}
}

func TestWireLayout(t *testing.T) {
	var b Buffer
	b.Word(Edit(OpSet, 2))
	b.String("hi")
	b.Handle(7)
	if want := "\x01\x02\x00\x00" + "\x25\x00\x00\x00hi" + "\x4c\x00\x00\x00\x07\x00\x00\x00"; string(b) != want {
		t.Errorf("got %q, want %q", b, want)
	}
	if op, event := SplitEdit(Edit(OpStalled, AllEvents)); op != OpStalled || event != AllEvents {
		t.Errorf("got %d, %d", op, event)
	}
	if kind, size := SplitHeader(Header(Events, MaxPayload)); kind != Events || size != MaxPayload {
		t.Errorf("got %d, %d", kind, size)
	}
}

func TestNextRefusesEveryPrefix(t *testing.T) {
	b, _ := sample()
	for size := range len(b) {
		if _, rest, ok := Next(b[:size]); ok || len(rest) != size {
			t.Errorf("%d of %d bytes made a value", size, len(b))
		}
	}
}

func TestNumbers(t *testing.T) {
	for _, test := range []struct {
		v              Value
		n              int64
		f              float64
		isInt, isFloat bool
	}{
		{Value{Number, []byte("-12")}, -12, -12, true, true},
		{Value{Number, []byte("1.5")}, 0, 1.5, false, true},
		{Value{Number, []byte("18446744073709551557")}, 0, 18446744073709551557, false, true},
		{Value{Int, []byte{3, 0, 0, 0, 0, 0, 0, 0}}, 3, 3, true, true},
		{v: Value{Int, []byte{3}}},
		{v: Value{Float, []byte{3}}},
		{v: Value{String, []byte("3")}},
	} {
		if n, ok := test.v.Int(); ok != test.isInt || ok && n != test.n {
			t.Errorf("%v as an int: %d, %v", test.v, n, ok)
		}
		if f, ok := test.v.Float(); ok != test.isFloat || ok && f != test.f {
			t.Errorf("%v as a float: %g, %v", test.v, f, ok)
		}
	}
}

func TestAppendFloat(t *testing.T) {
	for f, want := range map[float64]string{0: "0.0", -3: "-3.0", 0.1: "0.1", 1e21: "1e+21", 1e-7: "1e-07", math.Inf(-1): "null", math.NaN(): "null"} {
		if got := string(AppendFloat([]byte("."), f)); got != "."+want {
			t.Errorf("%g: got %s, want %s", f, got[1:], want)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		f := random.NormFloat64() * math.Pow10(random.IntN(80)-40)
		text := AppendFloat(nil, f)
		if back, _ := strconv.ParseFloat(string(text), 64); back != f || !json.Valid(text) {
			t.Fatalf("%g became %s", f, text)
		}
	}
}

func TestTypes(t *testing.T) {
	element, isMap := MapOf(ListOf(TypeField)).Map()
	if inner, isList := element.List(); !isMap || !isList || inner != TypeField {
		t.Errorf("got %q, then %q", element, inner)
	}
	for _, other := range []Type{"", TypeString, "list(", "list(int", MapOf(TypeInt)} {
		if _, ok := other.List(); ok {
			t.Errorf("%q is taken for a list", other)
		}
	}
}

func FuzzNext(f *testing.F) {
	b, _ := sample()
	f.Add([]byte(b))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, rest, ok := Next(data)
		if !ok {
			return
		}
		var again Buffer
		if again.Value(v); string(again)+string(rest) != string(data) {
			t.Fatalf("%q reads back as %q, then %q", data, again, rest)
		}
		v.Get("text").Float()
		v.AppendJSON(nil)
	})
}
