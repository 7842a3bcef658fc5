package config

import "testing"

func TestCanonicalConditions(t *testing.T) {
	t.Setenv("WASMPIPE_TEST_LEVEL", "warn")
	const variables = "variable \"level\" { default = \"debug\" }\n"
	// The conditions of a group mean the same, and no two groups do.
	groups := [][]string{
		{`event.a == "debug"`, "( event[\"a\"] /* why */ ==\n\"debug\" )", `event.a == var.level`, `event.a == "de${"bug"}"`},
		{`event.a == "warn"`, `event.a == env("WASMPIPE_TEST_LEVEL")`},
		{`event.a != "debug"`},
		{`event.b == "debug"`},
		{`event.a.b == "debug"`},
		{`event["a.b"] == "debug"`},
		{`event.a == 2`, `event.a == 2.0`, `event.a == 1 + 1`},
		{`event.a == "2"`},
		{`event.a && event.b || event.c`, `(event.a && event.b) || event.c`},
		{`event.a && (event.b || event.c)`},
		{`event.a ? event.b : event.c`},
		{`event.a`}, {`!event.a`}, {`-event.a`}, {`exists(event.a)`}, {`number(event.a)`},
		{`"${event.a}x" == "y"`}, {`"x${event.a}" == "y"`},
		{`matches(event.a, "x")`}, {`matches(event.a, "y")`},
		{`contains([1, 2, 3, 4, 5, 6, 7, 8], event.a)`}, {`contains([1, 2, 3, 4, 5, 6, 7, 9], event.a)`},
		{`contains({ x = 1, y = 2 }, event.a)`, `contains({ y = 2, "x" = 1 }, event.a)`},
		{`true`}, {`false`},
	}
	seen := map[string]string{}
	for _, group := range groups {
		var first string
		for i, text := range group {
			c, err := loadText(variables+inProbe("when = "+text), nil)
			if err != nil {
				t.Fatal(err)
			}
			got := c.Pipelines[0].Plugins()[0].When.Canonical()
			if i == 0 {
				first = got
			} else if got != first {
				t.Errorf("%s is %q, but %s is %q", text, got, group[0], first)
			}
		}
		if other, ok := seen[first]; ok {
			t.Errorf("%s and %s are both %q", group[0], other, first)
		}
		seen[first] = group[0]
	}
}

func TestHasID(t *testing.T) {
	c, err := loadText(inProbe(`id = "probe"`), nil)
	if err != nil {
		t.Fatal(err)
	}
	if plugins := c.Pipelines[0].Plugins(); !plugins[0].HasID || plugins[1].HasID {
		t.Errorf("HasID is %v with an id and %v without", plugins[0].HasID, plugins[1].HasID)
	}
}
