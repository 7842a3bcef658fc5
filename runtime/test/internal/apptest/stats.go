package apptest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Stat follows a dotted path into the stats of the pipeline named main. In a list, a step is an id.
func (p *Process) Stat(path string) string {
	p.t.Helper()
	response, err := http.Get("http://" + p.API() + "/_node/stats/pipelines/main")
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	var at any
	if err := decoder.Decode(&at); err != nil {
		p.t.Fatal(err)
	}
	for step := range strings.SplitSeq("pipelines.main."+path, ".") {
		switch parent := at.(type) {
		case map[string]any:
			at = parent[step]
		case []any:
			at = nil
			for _, item := range parent {
				if item.(map[string]any)["id"] == step {
					at = item
				}
			}
		}
	}
	return fmt.Sprint(at)
}
