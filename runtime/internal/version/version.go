// Package version says which build of wasmpipe this is.
package version

import "runtime/debug"

// Number is the version of this source.
const Number = "0.1.0"

// Build returns the commit and its date, if the build recorded them.
func Build() (commit, date string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				commit = setting.Value
			case "vcs.time":
				date = setting.Value
			}
		}
	}
	return commit, date
}
