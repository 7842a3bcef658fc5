//go:build integration && linux

package integration

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestTheArchiveAndThePackageRunWithoutGo(t *testing.T) {
	install(t, "debian", "dpkg-deb:dpkg")
	dir := t.TempDir()
	script := func(in, text string) string {
		t.Helper()
		cmd := exec.Command("bash", "-euc", text, "bash", dir, runtime.GOARCH)
		cmd.Dir = in
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", text, err, out)
		}
		return string(out)
	}
	script(app.Path("."), `go run ./runtime/cmd/release "$1" "linux/$2"`)
	script(dir, `
		sha256sum --check SHA256SUMS
		mkdir archive && tar -xf wasmpipe_*.tar.gz --strip-components 1 -C archive
		mkdir -p root/var/lib/dpkg
		PATH=$PATH:/usr/sbin:/sbin dpkg --root="$1/root" --log=/dev/null --force-not-root --force-script-chrootless --install wasmpipe_*.deb
		grep -q ExecStart=/usr/bin/wasmpipe root/usr/lib/systemd/system/wasmpipe.service
		test -d root/etc/wasmpipe`)

	for binary, configs := range map[string]string{"archive/wasmpipe": "archive/configs", "root/usr/bin/wasmpipe": "root/usr/share/wasmpipe/configs"} {
		got := script(dir, `env -i HOME="$1/home" `+binary+" run --api off "+configs+"/access-log.hcl")
		if !strings.Contains(got, `"response":201`) || !strings.Contains(got, "delivered=6") {
			t.Errorf("%s printed\n%s", binary, got)
		}
		file, err := elf.Open(filepath.Join(dir, binary))
		must(t, err)
		if file.Section(".interp") != nil {
			t.Errorf("%s is not static", binary)
		}
		must(t, file.Close())
	}
}
