package logstash

import (
	"errors"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Compression joins the option compression with Logstash's http_compression, which means gzip.
func Compression(compression sdk.Compression, httpCompression bool) (sdk.Compression, error) {
	switch {
	case !httpCompression:
		return compression, nil
	case compression == "" || compression == sdk.Gzip:
		return sdk.Gzip, nil
	}
	return "", errors.New(`http_compression = true means gzip, but compression is "` + string(compression) + `"; remove one`)
}
