// Command demanding has filters that are written as a newcomer would write them, with ordinary libraries.
package main

import (
	"net/url"
	"regexp"

	"github.com/ua-parser/uap-go/uaparser"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

func init() {
	sdk.RegisterFilter(sdk.Info{Name: "browser", Threadsafe: true}, newBrowser)
	sdk.RegisterFilter(sdk.Info{Name: "recurse", Threadsafe: true}, newRecurse)
	sdk.RegisterFilter(sdk.Info{Name: "keep", Threadsafe: true}, newKeep)
	sdk.RegisterFilter(sdk.Info{Name: "lookup", Threadsafe: true}, newLookup)
}

func field(name string) sdk.Field { return sdk.Root().Key([]byte(name)) }

func newBrowser(s *sdk.Setup, _ *struct{}) (sdk.Filter, error) {
	// Compiling these recurses once for each repeat.
	for range 2 {
		regexp.MustCompile(`.{0,1000}`)
	}
	parser, err := uaparser.New()
	agent := s.Read(field("agent"))
	return sdk.EachEvent(func(e sdk.Event) {
		e.SetString(field("browser"), parser.ParseUserAgent(e.Get(agent).String()).ToString())
	}), err
}

// recurse never returns if n is negative.
func recurse(n int64) int64 {
	if n == 0 {
		return 0
	}
	return 1 + recurse(n-1)
}

func newRecurse(s *sdk.Setup, _ *struct{}) (sdk.Filter, error) {
	depth := s.Read(field("depth"))
	return sdk.EachEvent(func(e sdk.Event) {
		n, _ := e.Get(depth).Int()
		e.SetInt(field("reached"), recurse(n))
	}), nil
}

type keepOptions struct {
	Path string `option:"path,required" grant:"file_read"`
	URL  string `option:"url,required" grant:"http"`
}

// newKeep keeps what the SDK gave it while configuring and in the first batch, and shows it in every event.
func newKeep(s *sdk.Setup, o *keepOptions) (sdk.Filter, error) {
	s.Read(field("message"))
	pattern, err := sdk.NewPattern(`b+`)
	if err != nil {
		return nil, err
	}
	matches := pattern.FindIn([][]byte{[]byte("abbc")}, 1)
	early, _ := sdk.ReadFile(o.Path)
	var kept map[string]sdk.Value
	return sdk.EachEvent(func(e sdk.Event) {
		if kept == nil {
			file, _ := sdk.ReadFile(o.Path)
			decoded, _ := sdk.DecodeText("latin1", []byte("caf\xe9"))
			document, _ := sdk.ParseDocument("yaml", []byte("a: b"))
			response, _ := sdk.HTTP(sdk.Request{URL: o.URL})
			digest := (&sdk.Digester{Algorithm: "md5"}).Sum([][]byte{nil})
			kept = map[string]sdk.Value{
				"early": sdk.Text(early), "file": sdk.Text(file), "decoded": sdk.Text(decoded),
				"document": document, "body": sdk.Text(response.Body), "digest": sdk.Text(digest),
			}
		}
		for name, value := range kept {
			e.Set(field(name), value)
		}
		e.SetInt(field("end"), int64(matches.Spans(0)[1]))
	}), nil
}

type lookupOptions struct {
	URL string `option:"url,required" grant:"http"`
}

func newLookup(s *sdk.Setup, o *lookupOptions) (sdk.Filter, error) {
	message := s.Read(field("message"))
	return sdk.EachEvent(func(e sdk.Event) {
		text := e.Get(message).String()
		// Only some events are looked up, so that verifying does not take long.
		if len(text) > len("10.0.0.100") || len(text) == 0 || text[len(text)-1] != '0' {
			return
		}
		response, err := sdk.HTTP(sdk.Request{Method: "GET", URL: o.URL + url.PathEscape(text)})
		if err != nil {
			e.Fail(err.Error())
		}
		e.Set(field("found"), sdk.Text(response.Body))
	}), nil
}

func main() {}
