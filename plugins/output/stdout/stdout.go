// Package stdout is the output that writes events to standard output.
package stdout

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "stdout", Version: "1.0.0", Threadsafe: true, Stdout: true,
		Summary:     "Writes events to standard output.",
		Features:    []string{abi.ServiceStdoutWrite},
		Unsupported: logstash.OutputAdvice(),
	}, configure)
}

func configure(*sdk.Setup, *struct{}) (sdk.Output, error) {
	var body sdk.Body
	write := func(pending sdk.Events) {
		body.Reset()
		body.Events(pending, sdk.ByCodec)
		pending.Report(sdk.WriteStdout(&body))
	}
	return func(events sdk.Events) { sdk.Retry.Do(events, write) }, nil
}
