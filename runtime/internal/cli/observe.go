package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
)

// clientFlags say how to reach a running process.
type clientFlags struct {
	apiFlags
	asJSON bool
}

func (f *clientFlags) addTo(c *cobra.Command) {
	c.Flags().StringVar(&f.address, "api", "127.0.0.1:9600", "`address` of the process's API")
	c.Flags().StringVar(&f.tokenFile, "api-token-file", "", "`file` with the API's token")
	c.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
}

// get returns a 200, whose body is to be closed.
func (f *clientFlags) get(ctx context.Context, path string, query url.Values) (*http.Response, error) {
	token, err := f.token()
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(f.address, "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.Replace(base, "://:", "://127.0.0.1:", 1)+path+"?"+query.Encode(), nil)
	if err != nil {
		return nil, fmt.Errorf("--api takes HOST:PORT: %w", err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Client{Transport: &http.Transport{}}).Do(request) // by no proxy
	if err != nil {
		return nil, failure{fmt.Errorf("no wasmpipe answers at %s; pass --api with the address that it logged at its start (%w)", f.address, errors.Unwrap(err))}
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, errors.New("the API wants its token: pass --api-token-file")
	}
	var refusal struct{ Error struct{ Message string } }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&refusal) // another server's status will do
	return nil, fmt.Errorf("%s: %s", f.address, printable(cmp.Or(refusal.Error.Message, response.Status)))
}

func (a *app) explainCommand() *cobra.Command {
	f, sample := new(clientFlags), api.DefaultSample
	c := &cobra.Command{Use: "explain", Short: "Watch a running process, and name each pipeline's bottleneck and problems", Args: cobra.NoArgs}
	c.RunE = func(c *cobra.Command, _ []string) error {
		response, err := f.get(c.Context(), "/_explain", url.Values{"sample": {sample.String()}})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var answer api.Explanation
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			return failure{fmt.Errorf("reading the answer of %s: %w", f.address, err)}
		}
		if f.asJSON {
			out := json.NewEncoder(a.stdout)
			out.SetIndent("", "  ")
			return out.Encode(answer)
		}
		printExplanation(a.stdout, answer)
		return nil
	}
	f.addTo(c)
	c.Flags().Func("sample", "how long a `time` to watch (default 3s)", func(text string) (err error) {
		sample, err = parseDuration(text, "s")
		return err
	})
	return c
}
