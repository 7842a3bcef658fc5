package translate

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// parseFile returns entries that outlive the call.
func parseFile(name string, text []byte, yamlLimit int) (entries sdk.Map[sdk.Value], err error) {
	format := strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
	switch format {
	case "yml", "yaml":
		if format = "yaml"; utf8.RuneCount(text) > yamlLimit {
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
	document = sdk.Keep(document)
	for key, value := range document.Members() {
		entries = append(entries, sdk.Entry[sdk.Value]{Key: values.View(key), Value: value})
	}
	for row := range document.Items() {
		key, rest, _ := abi.Next(row.Data)
		value, _, _ := abi.Next(rest)
		if len(value.Data) == 0 {
			value.Kind = sdk.Null
		}
		if len(key.Data) > 0 || value.Exists() {
			entries = append(entries, sdk.Entry[sdk.Value]{Key: values.View(key.Data), Value: value})
		}
	}
	return entries, nil
}
