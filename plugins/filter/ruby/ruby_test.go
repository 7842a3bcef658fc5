package ruby

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func TestAChangedLiteralNamesAnotherField(t *testing.T) {
	filtertest.Run(t, "ruby", []filtertest.Case{
		{"in place", `code = "name = 'a_rather_long_name_1'\na = event.get(name)\nname[-1] = '2'\nb = event.get(name)\nevent.set('all', [a, b, event.get('a_rather_long_name_1'.chop!)])"`,
			`{"a_rather_long_name_1":1,"a_rather_long_name_2":2,"a_rather_long_name_":3}
			{"a_rather_long_name_1":4}`,
			`{"a_rather_long_name_1":1,"a_rather_long_name_2":2,"a_rather_long_name_":3,"all":[1,2,3]}
			{"a_rather_long_name_1":4,"all":[4,null,null]}`},
	})
}

func TestNumbersAndOtherFieldsKeepTheirValues(t *testing.T) {
	filtertest.Run(t, "ruby", []filtertest.Case{
		{"large integers", `code = "event.set('next', event.get('n') + 1)"`,
			`{"n":9223372036854775807,"f":1.50,"e":1e400}
			{"n":-123456789012345678901234567890}`,
			`{"n":9223372036854775807,"f":1.50,"e":1e400,"next":9223372036854775808}
			{"n":-123456789012345678901234567890,"next":-123456789012345678901234567889}`},
	})
}
