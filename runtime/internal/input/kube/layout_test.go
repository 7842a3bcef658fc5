package kube

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLogPaths(t *testing.T) {
	want := LogFile{PodID{"ns", "web.1", "u"}, "app", filepath.FromSlash("/pods/ns_web.1_u/app/12.log")}
	for path, isLog := range map[string]bool{
		"/pods/ns_web.1_u/app/12.log": true, "/pods/ns_web.1_u/app/12.log.20260102-030405": true, "/pods/ns_web.1_u/app/12.log.20260102-030405.gz": true,
		"/pods/ns_web.1_u/app/12.log.20260102-030405.tmp": false, "/pods/ns_web.1_u/app/a.log": false, "/pods/ns_web.1_u/12.log": false,
		"/pods/ns_u/app/12.log": false, "/pods/ns__u/app/12.log": false, "/other/ns_web.1_u/app/12.log": false,
	} {
		if got, ok := ParseLogPath(filepath.FromSlash("/pods"), filepath.FromSlash(path)); ok != isLog || ok && got != want {
			t.Errorf("%s gives %+v, %v", path, got, ok)
		}
	}
}

func TestOwnPod(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "namespace", "logging\n")
	host, _ := os.Hostname()
	t.Setenv("POD_NAME", "")
	t.Setenv("POD_NAMESPACE", "")
	if got := OwnPod(dir); got != (PodID{Namespace: "logging", Name: host}) {
		t.Errorf("without the variables: %+v", got)
	}
	t.Setenv("POD_NAME", "self")
	t.Setenv("POD_NAMESPACE", "ops")
	if got := OwnPod(dir); got != (PodID{Namespace: "ops", Name: "self"}) {
		t.Errorf("with the variables: %+v", got)
	}
}
