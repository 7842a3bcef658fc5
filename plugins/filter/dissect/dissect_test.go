package dissect

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestMappings(t *testing.T) {
	filtertest.Run(t, "dissect", []filtertest.Case{
		{"order and indirection", `mapping = { m = "%{+a/2} %{+a/1} %{?k}=%{&k}" }`, `{"m":"x y key=v"}`, `{"m":"x y key=v","a":"y x","key":"v"}`},
		{"a long delimiter", `mapping = { m = "%{a}::%{[b][c]}" }`, `{"m":"é:1::2::3"}`, `{"m":"é:1::2::3","a":"é:1","b":{"c":"2::3"}}`},
		{"no match", `mapping = { m = "%{a} %{b}" }`, `{"m":"x"}`, `{"m":"x","tags":["_dissectfailure"]}`},
	})
}

func TestOptions(t *testing.T) {
	filtertest.Run(t, "dissect", []filtertest.Case{
		{"padding, skipping and appending", `mapping = { m = "[%{a->} %{} %{b},%{+b}" }; remove_field = ["m"]`,
			`{"m":"[x   skip y,z"}
			{"m":"x skip y,z"}
			{}`,
			`{"a":"x","b":"y,z"}
			{"m":"x skip y,z","tags":["_dissectfailure"]}
			{}`},
		{"one mapping cuts what another gave", `mapping = { m = "%{a} %{n}", a = "%{b}:%{c}" }`, `{"m":"x:y z"}`, `{"m":"x:y z","a":"x:y","n":"z","b":"x","c":"y"}`},
		{"a number is its text", `mapping = { m = "%{a}.%{b}" }`, `{"m":1.5}`, `{"m":1.5,"a":"1","b":"5"}`},
		{"conversions", `convert_datatype = { i = "int", f = "float" }`,
			`{"i":"7.9","f":"2"}
			{"i":"x"}`,
			`{"i":7,"f":2.0}
			{"i":"x","tags":["_dataconversionuncoercible_i_int","_dataconversionnullvalue_f_float"]}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "dissect", map[string]string{
		`mapping = { m = "text" }`:          "has no %{field}",
		`mapping = { m = "%{+}" }`:          "needs a name",
		`mapping = { m = "%{+&a}" }`:        "cannot be combined",
		`convert_datatype = { a = "text" }`: "is not a type",
	})
}
