// Command faulty is a filter that misbehaves on request, to show what the sandbox does about it.
package main

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

func init() {
	sdk.RegisterFilter(sdk.Info{
		Name: "faulty", Version: "1.0.0", Threadsafe: true,
		Summary: "Loops forever, traps, allocates or recurses without end when message is spin, trap, hog or recurse.",
	}, configure)
}

func configure(s *sdk.Setup, _ *struct{}) (sdk.Filter, error) {
	field, err := sdk.NewField("message")
	if err != nil {
		return nil, err
	}
	message := s.Read(field)
	return sdk.EachEvent(func(e sdk.Event) { misbehave(e.Get(message).String()) }), nil
}

var (
	hoard [][]byte
	turns int //nolint:unused // counting keeps the loop and the recursion from being optimised away
)

func misbehave(how string) {
	switch how {
	case "spin":
		for {
			turns++
		}
	case "trap":
		panic("asked to trap")
	case "hog":
		for {
			block := make([]byte, 1<<20)
			for i := 0; i < len(block); i += 4096 {
				block[i] = 1
			}
			hoard = append(hoard, block)
		}
	case "recurse":
		misbehave(how)
		turns++
	}
}

func main() {}
