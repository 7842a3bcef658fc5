// Package null is the output that accepts events and writes them nowhere.
package null

import (
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "null", Version: "1.0.0", Threadsafe: true,
		Summary:     "Accepts events and writes them nowhere.",
		Unsupported: logstash.OutputAdvice(),
	}, func(*sdk.Setup, *struct{}) (sdk.Output, error) { return sdk.Events.Delivered, nil })
}
