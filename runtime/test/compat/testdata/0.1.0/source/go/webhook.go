package main

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

type webhookOptions struct {
	URL string `option:"url,required" grant:"http" help:"Where to post the events."`
}

func init() {
	sdk.RegisterOutput(sdk.Info{
		Name: "webhook", Version: "1.0.0", Threadsafe: true,
		Summary: "Posts each batch as a JSON array.",
	}, newWebhook)
}

func newWebhook(_ *sdk.Setup, o *webhookOptions) (sdk.Output, error) {
	headers := []sdk.Header{{Name: "Content-Type", Value: "application/json"}}
	// The sender retries under the output's policy, and reports on every event.
	sender := &sdk.Sender{Send: func(events sdk.Events) (sdk.Response, error) {
		var body sdk.Body
		body.Array(events)
		return sdk.HTTP(sdk.Request{Method: "POST", URL: o.URL, Headers: headers, Body: &body})
	}}
	return sender.Deliver, nil
}
