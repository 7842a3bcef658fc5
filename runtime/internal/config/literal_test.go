package config

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestStringsMeanWhatTheirPiecesDo(t *testing.T) {
	pieces := [][2]string{{`\d`, `\d`}, {`\\`, `\`}, {`%{A:b}`, `%{A:b}`}, {`%%{c}`, `%{c}`}, {`\n`, "\n"}, {`\"`, `"`}, {`$${`, `${`},
		{`${"x"}`, "x"}, {`\u00e9`, "é"}, {"é", "é"}, {"% ", "% "}, {"$ ", "$ "}, {"}", "}"}, {"#", "#"}, {"/*", "/*"}, {"<<", "<<"}}
	random := rand.New(rand.NewPCG(3, 4))
	for range 1500 {
		var written, want string
		used, previous, isAmbiguous := map[int]bool{}, -1, false
		for range random.IntN(6) {
			i := random.IntN(len(pieces))
			written, want, used[i] = written+pieces[i][0], want+pieces[i][1], true
			isAmbiguous, previous = isAmbiguous || previous == 1 && i == 2 || used[0] && used[1] || used[2] && used[3], i
		}
		c, err := loadText(inProbe(fmt.Sprintf("any = <<EOT\n%s\nEOT", written)), nil)
		if err != nil || firstOptions(c).Get("any").Text() != written {
			t.Fatalf("the heredoc %s changed: %v", written, err)
		}
		c, err = loadText(inProbe(`any = "`+written+`"`), nil)
		if isAmbiguous {
			if err == nil || !strings.Contains(err.Error(), "ambiguous") {
				t.Fatalf("%s gave %v", written, err)
			}
			continue
		}
		if err != nil || firstOptions(c).Get("any").Text() != want {
			t.Fatalf("%s is not %q: %v", written, want, err)
		}
		before := `any = ["` + written + `", `
		_, err = loadText(inProbe(before+"nope]"), nil)
		if place := fmt.Sprintf("p.hcl:3:%d:", utf8.RuneCountInString(before)+1); err == nil || !strings.HasPrefix(err.Error(), place) {
			t.Fatalf("%s: got %v, want it at %s", written, err, place)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(strings.Replace(wholePipeline, `file("time.txt")`, "1", 1))
	f.Add(`variable "a" { default = { b = [1] } }` + "\n" + inProbe(`any = [var.a.b[0], "%{if true}\d${1 + 2}%{endif}", -1]`))
	f.Add(inProbe("salt = \"x\"\nwhen = number(event.a[-1]) % 2 > 1 ? cidr(event.b, \"::/0\") : contains([1], event.c)"))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") {
			t.Skip("it could read anything")
		}
		c, err := loadText(text, nil)
		if (c == nil) == (err == nil) || err == nil && len(c.Pipelines) == 0 {
			t.Fatalf("got %v and %v", c, err)
		}
	})
}
