// Command flawed holds filters with the faults that plugin verify must find.
package main

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

func register(name string, each func(e sdk.Event, message sdk.Value)) {
	sdk.RegisterFilter(sdk.Info{Name: name, Threadsafe: true}, func(s *sdk.Setup, _ *struct{}) (sdk.Filter, error) {
		message := s.Read(field("message"))
		return sdk.EachEvent(func(e sdk.Event) { each(e, e.Get(message)) }), nil
	})
}

func field(name string) sdk.Field { return sdk.Root().Key([]byte(name)) }

func init() {
	var hoard [][]byte
	register("leaky", func(sdk.Event, sdk.Value) { hoard = append(hoard, make([]byte, 256)) })
	var seen int64
	register("counting", func(e sdk.Event, _ sdk.Value) {
		seen++
		e.SetInt(field("n"), seen)
	})
	register("fragile", func(e sdk.Event, message sdk.Value) { e.SetInt(field("first"), int64(message.Data[0])) })
}

func main() {}
