package grant

import "testing"

func TestHostAndPortMeanHTTP(t *testing.T) {
	// An empty result stands for an error.
	for text, want := range map[string]string{
		"search:9200":               "http://search:9200",
		" search:9200/es ":          "http://search:9200/es",
		"[::1]:9200":                "http://[::1]:9200",
		"ann:secret@search:9200":    "http://search:9200",
		"search:9200/?to=https://x": "http://search:9200/?to=https://x",
		"https://search:9200":       "https://search:9200",
		"search":                    "",
		"ftp://search:21":           "",
		"%{host}:9200":              "",
	} {
		got := ""
		if u, err := SplitURL(text); err == nil {
			got = u.WithoutUser()
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
