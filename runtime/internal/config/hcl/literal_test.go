package hcl

import (
	"math/rand/v2"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

func TestStringsThatHCLAcceptsKeepTheirMeaning(t *testing.T) {
	pieces := []string{"%", "%", "$", "{", "}", `\`, "n", "1", " ", "~"}
	random, compared := rand.New(rand.NewPCG(5, 6)), 0
	for range 4000 {
		written := `"`
		for range random.IntN(8) {
			written += pieces[random.IntN(len(pieces))]
		}
		written += `"`
		expr, diags := hclsyntax.ParseExpression([]byte(written), "", hcl.InitialPos)
		if diags.HasErrors() {
			continue
		}
		value, diags := expr.Value(nil)
		want, _ := fromCty(value, syntax.Range{})
		if diags.HasErrors() {
			continue
		}
		compared++
		file, errs := Parse("p.hcl", []byte("text = "+written))
		if len(errs) > 0 {
			t.Errorf("%s: %v", written, errs)
			continue
		}
		if got, errs := file.Compute(file.Body.Attributes[0].Expr, syntax.Scope{}); len(errs) > 0 || got.Text != want.Text {
			t.Errorf("%s is %q, but %q in HCL: %v", written, got.Text, want.Text, errs)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d strings were compared", compared)
	}
}
