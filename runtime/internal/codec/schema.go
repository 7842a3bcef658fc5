package codec

import (
	"fmt"
	"slices"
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

	defaultMultilineTag  = "multiline"
	defaultMaxLines      = 500
	defaultFlushInterval = "1s"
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
	jsonOptions := slices.Clip(slices.Concat(options, []abi.Option{{Name: "target", Type: abi.TypeField, Description: "The field to put each object under."}}))
	return []abi.Plugin{
		{Name: "line", Kind: kind, Threadsafe: true, Summary: "Makes each line the message of an event.", Options: options},
		{Name: "json_lines", Kind: kind, Threadsafe: true, Summary: "Reads each line that is not blank as a JSON object.", Options: jsonOptions},
		{Name: "json", Kind: kind, Threadsafe: true, Summary: "Reads JSON objects, or arrays of them, on any number of lines.", Options: append(jsonOptions,
			abi.Option{Name: "per_line", Type: abi.TypeBool, Description: "Whether each line stands alone, so that one that is cut short takes no other with it."})},
		{Name: "cri", Kind: kind, Threadsafe: true, Summary: "Reads Kubernetes container logs, and joins their partial lines.", Options: options},
		{Name: "docker", Kind: kind, Threadsafe: true, Summary: "Reads Docker's json-file logs, and joins their partial lines.", Options: append([]abi.Option{
			{Name: "keep_attrs", Type: abi.TypeBool, Description: "Whether events get [attrs], with the tag, labels and variables that Docker's log options add."},
		}, options...)},
		{Name: "multiline", Kind: kind, Threadsafe: true, Summary: "Joins lines that belong together, such as a stack trace.", Options: append(multilineSchema(), options...)},
		{Name: "csv", Kind: kind, Threadsafe: true, Summary: "Makes each row of CSV an event.", Options: append(csvSchema(), options...)},
		{Name: "plain", Kind: kind, Threadsafe: true, Summary: "Makes a whole datagram, request or Kafka message one event. On a stream it is line.", Options: options},
		{Name: "cef", Kind: kind, Threadsafe: true, Summary: "Reads each line as ArcSight's Common Event Format.", Options: append(cefInputSchema(), options...)},
	}
}

func multilineSchema() []abi.Option {
	return []abi.Option{
		{Name: "pattern", Type: abi.TypeString, Required: true, Description: "A grok pattern for the lines that join another."},
		{Name: "what", Type: abi.TypeString, Required: true, Choices: []string{"previous", "next"}, Description: "Which line they join."},
		{Name: "negate", Type: abi.TypeBool, Default: false, Description: "Whether it is the lines that do not match that join."},
		{Name: "patterns_dir", Type: abi.ListOf(abi.TypeString), Description: "Folders of grok pattern files."},
		{Name: "multiline_tag", Type: abi.TypeString, Default: defaultMultilineTag, Description: "The tag of an event of several lines, or empty for none."},
		{Name: "max_lines", Type: abi.TypeInt, Default: defaultMaxLines, Description: "An event that passes this ends, tagged " + tagMaxLines + "."},
		{Name: "max_bytes", Type: abi.TypeSize, Default: fmt.Sprintf("%dMiB", defaultLimitMiB), Description: "An event that reaches this ends, tagged " + tagMaxBytes + "."},
		{Name: "auto_flush_interval", Type: abi.TypeString, Default: defaultFlushInterval, Description: "How long an event waits for more lines: seconds, or a duration."},
	}
}

func csvSchema() []abi.Option {
	return []abi.Option{
		{Name: "columns", Type: abi.ListOf(abi.TypeString), Description: "The names of the columns. A row that repeats them is skipped."},
		{Name: "autodetect_column_names", Type: abi.TypeBool, Default: false, Description: "Whether each stream's header row names the columns."},
		{Name: "autogenerate_column_names", Type: abi.TypeBool, Default: true, Description: "Whether cells without a name are kept, as column1, column2 and so on."},
		{Name: "separator", Type: abi.TypeString, Description: "The text between cells. By default the first row shows it: comma, semicolon, tab or bar."},
		{Name: "skip_lines", Type: abi.TypeInt, Description: "How many lines to skip at the start of each stream. By default a title above a header is recognised."},
		{Name: "quote_char", Type: abi.TypeString, Default: `"`, Description: "The character that quotes a cell, or empty for none."},
		{Name: "skip_empty_columns", Type: abi.TypeBool, Default: false, Description: "Whether to leave out empty cells."},
		{Name: "convert", Type: abi.MapOf(abi.TypeString), Choices: []string{"integer", "float", "boolean"}, Description: "Types by column. A cell of another type stays text."},
		{Name: "target", Type: abi.TypeField, Description: "The field to put the cells under."},
	}
}

// OutputSchemas describes the codecs that outputs take.
func OutputSchemas() []abi.Plugin {
	lineOptions := []abi.Option{{Name: "format", Type: abi.TypeTemplate, Default: defaultFormat, Description: "The line, with %{field} for each field."}}
	return []abi.Plugin{
		{Name: "json_lines", Kind: kind, Threadsafe: true, Summary: "Writes each event as one line of JSON."},
		{Name: "line", Kind: kind, Threadsafe: true, Summary: "Writes each event as a line of text.", Options: lineOptions},
		{Name: "pretty", Kind: kind, Threadsafe: true, Summary: "Writes each event as indented JSON."},
		{Name: "json", Kind: kind, Threadsafe: true, Summary: "Logstash's other name for json_lines."},
		{Name: "plain", Kind: kind, Threadsafe: true, Summary: "Logstash's other name for line.", Options: lineOptions},
		{Name: "rubydebug", Kind: kind, Threadsafe: true, Summary: "Writes each event as Logstash shows it to people.", Options: []abi.Option{
			{Name: "metadata", Type: abi.TypeBool, Default: false, Description: "Whether to show @metadata too."},
		}},
		{Name: "dots", Kind: kind, Threadsafe: true, Summary: "Writes a dot for each event, and no line end."},
		{Name: "cef", Kind: kind, Threadsafe: true, Summary: "Writes each event as a line of ArcSight's Common Event Format.", Options: cefOutputSchema()},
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
