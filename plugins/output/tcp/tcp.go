// Package tcp is the output that writes events to a TCP connection.
package tcp

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Address string `option:"address,required" grant:"tcp" help:"The host:port to connect to. A tls block turns on TLS."`
}

// Register adds the output to the module.
func Register() {
	const useAddress = `Write both in one option: address = "host:port".`
	sdk.RegisterOutput(sdk.Info{
		Name: "tcp", Version: "1.0.0", Threadsafe: true,
		Summary:  "Writes events to a TCP connection, one a line.",
		Features: []string{abi.ServiceTCPWrite},
		Unsupported: logstash.OutputAdvice(append(logstash.TLSAdvice(), []logstash.Advice{
			{Key: "host", Value: useAddress},
			{Key: "port", Value: useAddress},
			{Key: "mode", Value: "Remove it: this output is always the client."},
			{Key: "reconnect_interval", Value: "Set backoff in a retry block."},
			{Key: "ssl_enable", Value: "Add a tls block, which may be empty."},
			{Key: "ssl_cacert", Value: "Set ca in a tls block."},
			{Key: "ssl_cert", Value: "Set cert in a tls block."},
			{Key: "ssl_verify", Value: "Set verify in a tls block."},
		}...)...),
	}, configure)
}

func configure(_ *sdk.Setup, o *options) (sdk.Output, error) {
	var body sdk.Body
	attempt := func(pending sdk.Events) {
		body.Reset()
		body.Events(pending, sdk.ByCodec)
		pending.Report(sdk.WriteTCP(o.Address, &body))
	}
	return func(events sdk.Events) { sdk.Retry.Do(events, attempt) }, nil
}
