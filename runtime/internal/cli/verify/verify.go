// Package verify checks that a module keeps to the ABI, by running its plugins on difficult events.
package verify

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
)

// Settings say what to check.
type Settings struct {
	Module string
	// Plugin is empty for all of the module's.
	Plugin string
	// Options are text or JSON, for whichever plugins have them.
	Options map[string]string
	// Events is a file of the ordinary events, or empty for made-up ones.
	Events string
	// Log gets what the plugins log.
	Log     zerolog.Logger
	NewHost func(stdout io.Writer, now func() time.Time) *host.Host
}

// Grade is how a check went.
type Grade string

// The grades.
const (
	Passed  Grade = "ok"
	Warning Grade = "WARNING"
	Failed  Grade = "FAILED"
)

// Finding is the result of one check of the module or of a plugin.
type Finding struct {
	Subject, Check string
	Grade          Grade
	Detail         string
}

// Run returns an error only if the settings are wrong.
func Run(s Settings) ([]Finding, error) {
	info, err := os.Stat(s.Module)
	if err != nil {
		return nil, err
	}
	samples, err := readSamples(s.Events)
	if err != nil {
		return nil, fmt.Errorf("--events: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	mocks, err := newMocks()
	if err != nil {
		return nil, err
	}
	defer mocks.close()
	// The clock stands still, so that a plugin which uses the time does not seem to keep state.
	started := time.Now()
	h := s.NewHost(&mocks.received, func() time.Time { return started })
	defer h.Close()

	module, err := assemble.LoadModule(h, s.Module, "")
	if err != nil {
		return []Finding{{s.Module, "exports and manifest", Failed, err.Error()}}, nil
	}
	findings := []Finding{{s.Module, "exports and manifest", Passed,
		fmt.Sprintf("%d bytes, loaded in %v", info.Size(), time.Since(started).Round(100*time.Microsecond))}}
	plugins, err := s.choose(module.Manifest.Plugins)
	if err != nil {
		return nil, err
	}
	for i := range plugins {
		t := &trial{host: h, module: module, schema: &plugins[i], mocks: mocks, samples: samples, dir: dir, log: s.Log}
		if err := t.setOptions(s.Options); err != nil {
			return nil, fmt.Errorf("--option %w", err)
		}
		findings = append(findings, t.run()...)
	}
	return findings, nil
}

func (s *Settings) choose(all []abi.Plugin) ([]abi.Plugin, error) {
	chosen := slices.DeleteFunc(slices.Clone(all), func(p abi.Plugin) bool { return s.Plugin != "" && p.Name != s.Plugin })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("the module has no plugin %q; see 'wasmpipe plugin list %s'", s.Plugin, s.Module)
	}
	unknown := maps.Clone(s.Options)
	for _, p := range chosen {
		for _, option := range p.Options {
			delete(unknown, option.Name)
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("there is no option %q; see 'wasmpipe plugin show %s'", slices.Sorted(maps.Keys(unknown))[0], s.Module)
	}
	return chosen, nil
}
