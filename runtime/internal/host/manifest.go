package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

var pluginName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// extensions are the features that are not services.
var extensions = []string{
	abi.FeatureParked,
	abi.FeatureFilterRetry,
	abi.FeatureQuoted,
	abi.FeatureCompression,
	abi.FeatureS3,
	abi.FeatureShare,
	abi.FeatureExpression,
	abi.FeatureMerge,
}

// parseManifest reads a guest's answer: JSON text, or an object as a value.
// The config package checks the options in it.
func parseManifest(answer []byte) (*abi.Manifest, error) {
	text, err := manifestText(answer)
	if err != nil {
		return nil, err
	}
	// The version comes first, since a newer manifest may have any shape.
	var version struct{ ABI int }
	if err := json.Unmarshal(text, &version); err != nil {
		return nil, fmt.Errorf("its manifest is not valid: %w", err)
	}
	if version.ABI > abi.Version {
		return nil, fmt.Errorf("it is built for ABI version %d, which is newer than this wasmpipe's %d; upgrade wasmpipe", version.ABI, abi.Version)
	}
	if version.ABI < 1 {
		return nil, errors.New(`its manifest gives no "abi" version`)
	}

	manifest := new(abi.Manifest)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(manifest); err != nil {
		return nil, fmt.Errorf("its manifest is not valid: %w", err)
	}
	return manifest, checkManifest(manifest)
}

func manifestText(answer []byte) ([]byte, error) {
	if len(answer) == 0 {
		return nil, errors.New("it has no manifest: " + abi.ExportManifest + " gave no answer")
	}
	v, rest, ok := abi.Next(answer)
	if !ok || len(rest) > 0 || v.Kind != abi.Object {
		return answer, nil
	}
	object, err := wire.Decode(event.NewArena(), v)
	if err != nil {
		return nil, fmt.Errorf("its manifest is not valid: %w", err)
	}
	return object.AppendJSON(nil), nil
}

func checkManifest(m *abi.Manifest) error {
	for _, feature := range m.Features {
		if !slices.Contains(extensions, feature) && !service.Exists(feature) {
			return fmt.Errorf("it needs the feature %q, which this wasmpipe lacks; upgrade wasmpipe", feature)
		}
	}
	if len(m.Plugins) == 0 {
		return errors.New("its manifest lists no plugin")
	}
	seen := map[string]bool{}
	for _, p := range m.Plugins {
		key := string(p.Kind) + " " + p.Name
		switch {
		case !pluginName.MatchString(p.Name):
			return fmt.Errorf("its manifest names a plugin %q; use up to 64 letters, digits, _ and -, starting with a letter", p.Name)
		case p.Kind != abi.Filter && p.Kind != abi.Output:
			return fmt.Errorf("its manifest gives %s the kind %q, which is neither %q nor %q", p.Name, p.Kind, abi.Filter, abi.Output)
		case p.Stdout && p.Kind != abi.Output:
			return fmt.Errorf("its manifest asks for stdout for %s, which only outputs may have", key)
		case seen[key]:
			return fmt.Errorf("its manifest lists %s twice", key)
		}
		seen[key] = true
	}
	return nil
}
