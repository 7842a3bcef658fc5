package ruby

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func TestNumbersAndOtherFieldsKeepTheirValues(t *testing.T) {
	filtertest.Run(t, "ruby", []filtertest.Case{
		{"large integers", `code = "event.set('next', event.get('n') + 1)"`,
			`{"n":9223372036854775807,"f":1.50,"e":1e400}
			{"n":-123456789012345678901234567890}`,
			`{"n":9223372036854775807,"f":1.50,"e":1e400,"next":9223372036854775808}
			{"n":-123456789012345678901234567890,"next":-123456789012345678901234567889}`},
	})
}
