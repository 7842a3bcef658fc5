package codec

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// cefNameTable has a line for each of CEF's extensions: its full name, its short key or "-", its ECS field with dots,
// and "time" if it is one. Of two that share a field, the later is written. DEVICE is "observer" or "host".
//
//go:embed cef_names.txt
var cefNameTable string

// cefName is one extension, with the field that it has under the codec's options.
type cefName struct {
	full, key string
	path      event.Path
	isTime    bool
}

func isECS(options event.Value) bool {
	return textOption(options, "ecs_compatibility", "disabled") != "disabled"
}

func cefNames(options event.Value) (names []cefName) {
	device := textOption(options, "device", "observer")
	table := strings.ReplaceAll(cefNameTable, "DEVICE", device)
	if device == "host" {
		table = strings.NewReplacer("observer.name", "host.id", "observer.hostname", "host.name").Replace(table)
	}
	const customFields = 15
	for _, kind := range [][3]string{
		{"FloatingPoint", "cfp", "floating_point"}, {"IPv6Address", "c6a", "ipv6_address"}, {"Number", "cn", "number"}, {"String", "cs", "string"},
	} {
		for i := 1; i <= customFields; i++ {
			table += fmt.Sprintf("deviceCustom%[1]s%[4]d %[2]s%[4]d cef.device_custom_%[3]s_%[4]d.value\n"+
				"deviceCustom%[1]s%[4]dLabel %[2]s%[4]dLabel cef.device_custom_%[3]s_%[4]d.label\n", kind[0], kind[1], kind[2], i)
		}
	}
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		name := cefName{full: words[0], key: cmp.Or(strings.TrimPrefix(words[1], "-"), words[0]), path: event.Path{words[0]}}
		if isECS(options) {
			name.path = strings.Split(words[2], ".")
			name.isTime = len(words) > 3
		}
		names = append(names, name)
	}
	return names
}

func cefNamingSchema() []abi.Option {
	return []abi.Option{
		{Name: "ecs_compatibility", Type: abi.TypeString, Default: "disabled", Choices: []string{"disabled", "v1", "v8"},
			Description: "Whether fields have CEF's full names, or those of the Elastic Common Schema."},
		{Name: "device", Type: abi.TypeString, Default: "observer", Choices: []string{"observer", "host"}, Description: "With ECS names, what the device's fields are under."},
	}
}
