// Command starter is an output that prints each event after a prefix.
package main

import sdk "github.com/wasmpipe/wasmpipe/sdk/go"

type options struct {
	Prefix string `option:"prefix" default:"" help:"The text before each event."`
}

func init() {
	sdk.RegisterOutput(sdk.Info{
		Name: "starter", Version: "0.1.0", Summary: "Prints each event after a prefix.", Threadsafe: true, Stdout: true,
	}, configure)
}

func configure(_ *sdk.Setup, o *options) (sdk.Output, error) {
	return func(events sdk.Events) {
		// What fails is tried again under the output's retry policy.
		sdk.Retry.Do(events, func(pending sdk.Events) {
			var body sdk.Body
			for i := range pending {
				body.Text(o.Prefix)
				body.Events(pending[i:i+1], sdk.ByCodec)
			}
			pending.Report(sdk.WriteStdout(&body))
		})
	}, nil
}

func main() {}
