package hcl

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

func TestPrintedTextReadsBackTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{`\`, `\\`, `"`, "%", "%{", "$", "${", "}", "~", "d", "n", "u0041", " ", "\n", "\r", "\t", "\x00", "é", "\u200b", "if ", "endif}", "EOT"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(7) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	var nowhere syntax.Range
	for i := range 20_000 {
		want := text()
		expr := syntax.NewText(want, nowhere)
		if after := text(); i%2 == 0 {
			expr = &syntax.Template{Parts: []syntax.Expr{expr, &syntax.Call{Name: "f"}, syntax.NewText(after, nowhere)}}
			want += after
		}
		block := &syntax.Block{Type: "b", Body: &syntax.Body{Attributes: []*syntax.Attribute{{Name: "a", Expr: expr}}}}
		printed := Print([]*syntax.Block{block}, nil)[0]
		file, errs := Parse("p.hcl", []byte(printed))
		if len(errs) > 0 {
			t.Fatalf("%q as %s: %v", want, printed, errs)
		}
		got := ""
		syntax.Walk(file.Body.Blocks[0].Body.Attributes[0].Expr, func(part syntax.Expr) {
			if literal, ok := part.(*syntax.Literal); ok {
				got += literal.Value.Text
			}
		})
		if got != want {
			t.Fatalf("%q as %s reads as %q", want, printed, got)
		}
	}
}
