package input

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

func TestAPathThatMatchesNothingIsAProblemUntilItDoes(t *testing.T) {
	for mode, whenGone := range map[string]bool{"tail": true, "collect": false} {
		synctest.Test(t, func(t *testing.T) {
			var problems problem.List
			s := settings("file", `{"mode":"`+mode+`","path":["here.log","late/*.log"]}`)
			s.Dir = tree(t, map[string]string{"here.log": "", "late/other.txt": ""})
			s.StateDir = t.TempDir()
			s.Problems = problems.For("main", "file", zerolog.Nop())
			in, err := New(s)
			if err != nil {
				t.Fatal(err)
			}
			f := in.(*fileTailer)
			search := func(when string, want bool) {
				t.Helper()
				f.Find()
				if got := problems.Current(); (len(got) == 1 && got[0].Kind == pathUnmatched) != want {
					t.Errorf("%s mode, %s: %+v", mode, when, got)
				}
			}
			search("before it runs", false)
			f.isRunning = true
			search("at the start", true)
			time.Sleep(time.Hour)
			search("an hour later", true)

			late := filepath.Join(s.Dir, "late", "app.log")
			if err := os.WriteFile(late, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			search("once there is a file", false)
			if err := os.Remove(late); err != nil {
				t.Fatal(err)
			}
			search("during a rotation", false)
			time.Sleep(rotationGap)
			search("when it stays away", whenGone)
		})
	}
}
