// Command release builds the archives, Debian packages and checksums. Run it
// from the repository's root, with a folder and perhaps some OS/ARCH pairs.
// With -notices and a folder, it writes only the third-party notices, for the image.
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

var allPlatforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: release FOLDER [OS/ARCH...]")
	}
	if len(os.Args) == 3 && os.Args[1] == "-notices" {
		if err := addNotices(os.Args[2], "linux"); err != nil {
			log.Fatal(err)
		}
		return
	}
	out, platforms := os.Args[1], os.Args[2:]
	if len(platforms) == 0 {
		platforms = allPlatforms
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		log.Fatal(err)
	}
	var sums strings.Builder
	for _, platform := range platforms {
		names, err := release(out, platform)
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(out, name))
			if err != nil {
				log.Fatal(err)
			}
			fmt.Fprintf(io.MultiWriter(&sums, os.Stdout), "%x  %s\n", sha256.Sum256(data), name)
		}
	}
	if err := os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o666); err != nil {
		log.Fatal(err)
	}
}

// release returns the names of the files that it made.
func release(out, platform string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "wasmpipe-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	system, arch, _ := strings.Cut(platform, "/")
	name := fmt.Sprintf("wasmpipe_%s_%s_%s", version.Number, system, arch)
	tree := filepath.Join(scratch, "archive", name)
	if err := errors.Join(addManual(tree), addNotices(tree, system)); err != nil {
		return nil, err
	}
	if err := run([]string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", tree, "./runtime/cmd/wasmpipe"); err != nil {
		return nil, err
	}
	names := []string{name + ".tar.gz"}
	if system == "windows" {
		names[0] = name + ".zip"
	}
	if err := archive(filepath.Join(out, names[0]), filepath.Dir(tree)); err != nil || system != "linux" {
		return names, err
	}
	names = append(names, fmt.Sprintf("wasmpipe_%s_%s.deb", version.Number, arch))
	return names, debianPackage(filepath.Join(out, names[1]), filepath.Join(scratch, "debian"), filepath.Join(tree, "wasmpipe"), arch)
}

// addManual copies the docs and what they link to, less what builds have left there.
func addManual(dir string) (err error) {
	for _, root := range []string{
		"README.md", "Dockerfile", "abi/SPEC.md", "configs", "docs", "examples", "packaging/kubernetes", "packaging/monitoring", "packaging/wasmpipe.service",
		"plugins/filter", "plugins/output", "runtime/internal/text/grok/patterns", "sdk",
	} {
		err = errors.Join(err, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err == nil && (entry.Name() == "target" || entry.Name() == "node_modules"):
				return fs.SkipDir
			case err != nil || entry.IsDir() || entry.Name() == "Cargo.lock" || filepath.Ext(name) == ".wasm":
				return err
			}
			return place(name, filepath.Join(dir, name), 0o644)
		}))
	}
	return err
}

func archive(name, dir string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	if filepath.Ext(name) == ".zip" {
		w := zip.NewWriter(file)
		return errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), file.Close())
	}
	compressed := gzip.NewWriter(file)
	w := tar.NewWriter(compressed)
	return errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), compressed.Close(), file.Close())
}

func debianPackage(name, root, binary, arch string) error {
	control, err := os.ReadFile("packaging/debian/control")
	err = errors.Join(err,
		addManual(filepath.Join(root, "usr/share/wasmpipe")),
		addNotices(filepath.Join(root, "usr/share/doc/wasmpipe"), "linux"),
		os.MkdirAll(filepath.Join(root, "etc/wasmpipe"), 0o755),
		place(binary, filepath.Join(root, "usr/bin/wasmpipe"), 0o755),
		place("packaging/wasmpipe.service", filepath.Join(root, "usr/lib/systemd/system/wasmpipe.service"), 0o644),
		place("packaging/debian/postinst", filepath.Join(root, "DEBIAN/postinst"), 0o755),
		place("packaging/debian/prerm", filepath.Join(root, "DEBIAN/prerm"), 0o755),
		os.WriteFile(filepath.Join(root, "DEBIAN/control"), fmt.Appendf(control, "Version: %s\nArchitecture: %s\n", version.Number, arch), 0o644),
		run(nil, "chmod", "-R", "u=rwX,go=rX", root), // whatever the umask
	)
	if err != nil {
		return err
	}
	return run(nil, "dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, name)
}

func place(from, to string, mode os.FileMode) error {
	data, err := os.ReadFile(from)
	return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, mode))
}

func run(env []string, tool string, args ...string) error {
	cmd := exec.Command(tool, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return cmd.Run()
}
