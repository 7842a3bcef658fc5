package codec

import (
	"fmt"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const (
	kind abi.PluginKind = "codec"

	defaultCharset   = "UTF-8"
	defaultDelimiter = "\n"
	defaultFormat    = "%{message}"
	defaultLimitMiB  = 10
)

// InputSchemas describes the codecs that inputs take.
func InputSchemas() []abi.Plugin {
	options := []abi.Option{
		{Name: "charset", Type: abi.TypeString, Default: defaultCharset,
			Description: "The encoding of text that has no byte order mark, such as windows-1252, UTF-16LE or Shift_JIS."},
		{Name: "delimiter", Type: abi.TypeString, Default: defaultDelimiter,
			Description: "The text that ends a line. With the default, CRLF does too."},
		{Name: "max_event_bytes", Type: abi.TypeSize, Default: fmt.Sprintf("%dMiB", defaultLimitMiB),
			Description: "A longer line is cut there and tagged _truncated."},
	}
	return []abi.Plugin{
		{Name: "line", Kind: kind, Threadsafe: true, Summary: "Makes each line the message of an event.", Options: options},
		{Name: "json_lines", Kind: kind, Threadsafe: true, Summary: "Reads each line that is not blank as a JSON object.", Options: options},
	}
}

// OutputSchemas describes the codecs that outputs take.
func OutputSchemas() []abi.Plugin {
	return []abi.Plugin{
		{Name: "json_lines", Kind: kind, Threadsafe: true, Summary: "Writes each event as one line of JSON."},
		{Name: "line", Kind: kind, Threadsafe: true, Summary: "Writes each event as a line of text.", Options: []abi.Option{
			{Name: "format", Type: abi.TypeTemplate, Default: defaultFormat, Description: "The line, with %{field} for each field."},
		}},
		{Name: "pretty", Kind: kind, Threadsafe: true, Summary: "Writes each event as indented JSON."},
	}
}

func unknownCodec(name string, known []abi.Plugin) error {
	names := make([]string, len(known))
	for i := range known {
		names[i] = known[i].Name
	}
	return fmt.Errorf("there is no codec %q here: use one of %s", name, strings.Join(names, ", "))
}

// textOption has a fallback because a default codec comes with no options at all.
func textOption(options event.Value, name, fallback string) string {
	if v := options.Get(name); v.Exists() {
		return v.Text()
	}
	return fallback
}
