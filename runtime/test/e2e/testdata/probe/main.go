// Command probe holds plugins that try the limits of their grants, and say what they saw.
package main

import (
	"strconv"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	URL     string     `option:"url" grant:"http"`
	Address string     `option:"address" grant:"tcp"`
	Path    string     `option:"path" grant:"file_write"`
	Token   sdk.Secret `option:"token"`
}

func init() {
	sdk.RegisterOutput(sdk.Info{Name: "probe", Threadsafe: true}, configureOutput)
	sdk.RegisterFilter(sdk.Info{Name: "probe", Threadsafe: true}, configureFilter)
}

func read(s *sdk.Setup, name string) sdk.Column {
	field, _ := sdk.NewField(name)
	return s.Read(field)
}

func describe(r sdk.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	return strconv.Itoa(r.Status) + " " + r.Header("X-Echo") + " " + string(r.Body)
}

// configureOutput makes an output that does what each event says, and rejects it with the result.
func configureOutput(s *sdk.Setup, o *options) (sdk.Output, error) {
	action, target := read(s, "do"), read(s, "at")
	whileConfiguring := describe(sdk.HTTP(sdk.Request{URL: o.URL}))
	var body sdk.Body
	body.Text("probe\n")
	return func(events sdk.Events) {
		for i, e := range events {
			result, at := "", e.Get(target).String()
			switch e.Get(action).String() {
			case "configure":
				result = o.URL + " " + whileConfiguring
			case "http":
				result = describe(sdk.HTTP(sdk.Request{URL: at, Body: &body, Headers: []sdk.Header{
					{Name: "Host", Value: "elsewhere"}, {Name: "Upgrade", Value: "h2c"}, {Name: "X-Token", Value: "t=", Secret: o.Token},
				}}))
			case "hammer":
				for range 1000 {
					result = describe(sdk.HTTP(sdk.Request{URL: at}))
				}
			case "tcp":
				result = describe(sdk.Response{}, sdk.WriteTCP(at, &body))
			case "file":
				result = describe(sdk.Response{}, sdk.AppendFile(at, &body))
			}
			events[i : i+1].Reject(result)
		}
	}, nil
}

// configureFilter makes a filter that replaces "at" with what that URL answers.
func configureFilter(s *sdk.Setup, _ *options) (sdk.Filter, error) {
	field, err := sdk.NewField("at")
	target := s.Read(field)
	return sdk.EachEvent(func(e sdk.Event) {
		e.Set(field, sdk.TextOf(describe(sdk.HTTP(sdk.Request{Method: "GET", URL: e.Get(target).String()}))))
	}), err
}

func main() {}
