// Package compat checks that this build still takes what each release made or was given: its stored state, compiled
// plugins, plugin sources, pipeline files and public names. The tests use only the binary, and run on Linux.
// Those that compile the sources have the build tag integration.
//
// Each release has a folder in testdata, which never changes once it is recorded:
//
//	pipelines/  pipeline files and their input  written by hand
//	source/     plugins in each language        written by hand
//	modules/    those in C and Go, compiled     recorded
//	state/      data folders                    recorded
//	want/       what the release did with them  recorded
//
// If a test here fails, mend the product. Change a line in want/ only where the release's result was wrong.
//
// To add a release, make a folder named for its version, copy pipelines/ and source/ from the last one, and add to
// them what is new. Then run these tests with its binary, which needs clang, lld and zstd. Events hold the host's name,
// so give the run a neutral one:
//
//	unshare --map-root-user --uts sh -c 'hostname example && go test ./runtime/test/compat -record /path/to/wasmpipe'
//
// Read want/ before you commit it.
package compat
