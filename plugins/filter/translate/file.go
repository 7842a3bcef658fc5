package translate

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// tooLarge stands in for running out of memory, which on a refresh would also lose the old dictionary.
func tooLarge(size int64, unit, option string, limit int64) error {
	if size <= limit {
		return nil
	}
	return errors.New("it has " + strconv.FormatInt(size, 10) + " " + unit + ", and " + option + " is " + strconv.FormatInt(limit, 10) +
		": raise that, and limits { memory } in proportion")
}

func (o *options) admit(size int64) error {
	return tooLarge(size, "bytes", "max_file_size", int64(o.MaxSize))
}

// parseFile returns entries that outlive the call.
func (o *options) parseFile(data []byte) (entries sdk.Map[sdk.Value], err error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	format := strings.ToLower(o.Path[strings.LastIndexByte(o.Path, '.')+1:])
	switch format {
	case "yml", "yaml":
		format = "yaml"
		if utf8.RuneCount(text) > o.YAMLLimit {
			return nil, errors.New("it is longer than yaml_dictionary_code_point_limit")
		}
	case "csv", "json":
	default:
		return nil, errors.New("the name must end in .csv, .json, .yml or .yaml")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	document, err := sdk.ParseDocument(format, text)
	if err != nil {
		return nil, err
	}
	if format != "csv" && document.Kind != sdk.Object && document.Exists() {
		return nil, errors.New("it must hold one mapping of keys to values")
	}
	var count int64
	for range document.Members() {
		count++
	}
	for range document.Items() {
		count++
	}
	if err := tooLarge(count, "entries", "max_file_entries", o.MaxEntries); err != nil {
		return nil, err
	}
	entries = make(sdk.Map[sdk.Value], 0, count)
	for key, value := range document.Members() {
		entries = append(entries, sdk.Entry[sdk.Value]{Key: values.View(key), Value: value})
	}
	if format != "csv" {
		return entries, nil
	}
	var unsplit []string
	for row := range document.Items() {
		key, rest, _ := abi.Next(row.Data)
		value, _, _ := abi.Next(rest)
		if value.Kind == sdk.Missing && len(bytes.TrimSpace(key.Data)) > 0 {
			unsplit = append(unsplit, values.View(key.Data))
		}
		if len(value.Data) == 0 {
			value.Kind = sdk.Null
		}
		if len(key.Data) > 0 || value.Exists() {
			entries = append(entries, sdk.Entry[sdk.Value]{Key: values.View(key.Data), Value: value})
		}
	}
	if doubt := doubtAbout(text, entries, unsplit); doubt != "" {
		sdk.Log(sdk.LevelWarn, o.Path+": "+doubt)
	}
	return entries, nil
}
