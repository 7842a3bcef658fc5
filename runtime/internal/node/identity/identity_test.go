package identity

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// blocksOf reads outputs written as "url", "url?condition" or "id=url", and gives them ids as the configuration does.
func blocksOf(text string) (blocks []Block) {
	unnamed := 0
	for _, word := range strings.Fields(text) {
		b := Block{Kind: "output", Name: "http"}
		if id, rest, ok := strings.Cut(word, "="); ok {
			b.ID, b.HasID, word = id, true, rest
		} else if unnamed++; unnamed == 1 && !strings.Contains(text, "http=") {
			b.ID = "http"
		} else {
			b.ID = fmt.Sprint("http_", max(unnamed, 2))
		}
		url, condition, _ := strings.Cut(word, "?")
		b.Settings, b.Condition = map[string]string{"url": url}, condition
		blocks = append(blocks, b)
	}
	return blocks
}

func commit(t *Table, text string) (*Assignment, string) {
	blocks := blocksOf(text)
	a := t.Assign(blocks)
	a.Commit()
	var keys []string
	for _, b := range blocks {
		keys = append(keys, a.Keys()[b.ID])
	}
	return a, strings.Join(keys, " ")
}

func TestKeysFollowTheirBlocks(t *testing.T) {
	for _, c := range []struct{ name, edits, want string }{
		{"at first the keys are the ids", "a b x=c", "http http_2 x"},
		{"the first is deleted", "a b > b", "http_2"},
		{"one is put in front", "a > c a", "http~2 http"},
		{"they change places", "a b > b a", "http_2 http"},
		{"a URL is mended", "a b > a2 b", "http http_2"},
		{"both URLs change", "a b > a2 b2", "http http_2"},
		{"a condition changes as the first is deleted", "a b?x > b", "http_2"},
		{"a URL changes as the first is deleted", "a b?x > b2?x", "http_2"},
		{"either could have been mended", "a b > c", "http~2"},
		{"the first is deleted, and one is added at the end", "a b > b c", "http_2 http_2~2"},
		{"a new block does not get a deleted one's key", "a b > b > c b", "http~2 http_2"},
		{"a deleted block is put back", "a b > b > b a", "http_2 http"},
		{"a deleted block's id is written", "a b > b > b http=c", "http_2 http"},
		{"an id is added", "a > x=a", "http"},
		{"a written id stays whatever changes", "x=a y=b > y=a x=c?z", "y x"},
		{"a written id is changed", "x=a > y=a", "y"},
		{"twins", "a a > a a a", "http http_2 http_3"},
	} {
		table, got := new(Table), ""
		for text := range strings.SplitSeq(c.edits, ">") {
			_, got = commit(table, text)
		}
		if got != c.want {
			t.Errorf("%s (%s): got %q, want %q", c.name, c.edits, got, c.want)
		}
	}
}

func TestKeysLastThroughARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "main", "blocks.json")
	for _, run := range [][2]string{{"a b", "http http_2"}, {"b", "http_2"}, {"b2", "http_2"}, {"a b2", "http http_2"}} {
		table, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		a, got := commit(table, run[0])
		if err := a.Save(); err != nil || got != run[1] {
			t.Fatalf("%s: got %q, %v; want %q", run[0], got, err, run[1])
		}
	}
}

func TestAnUnusableTableIsRefusedWithAdvice(t *testing.T) {
	for content, want := range map[string]string{`{"version":2}`: "newer wasmpipe", `{"vers`: "delete it"} {
		path := filepath.Join(t.TempDir(), "blocks.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}
