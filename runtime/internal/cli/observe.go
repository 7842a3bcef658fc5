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
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/tap"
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

// get returns the body of a 200, to be closed.
func (f *clientFlags) get(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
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
		return response.Body, nil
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
		body, err := f.get(c.Context(), "/_explain", url.Values{"sample": {sample.String()}})
		if err != nil {
			return err
		}
		defer body.Close()
		var answer api.Explanation
		if err := json.NewDecoder(body).Decode(&answer); err != nil {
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

func (a *app) tapCommand() *cobra.Command {
	f, rate, count := new(clientFlags), 0, uint(0)
	c := &cobra.Command{Use: "tap [PIPELINE[.PLUGIN]]", Short: "Stream a sample of live events, and what each filter changed", Args: cobra.MaximumNArgs(1)}
	c.RunE = func(c *cobra.Command, args []string) error {
		body, err := f.get(c.Context(), "/_tap", url.Values{"target": args, "rate": {strconv.Itoa(rate)}})
		if err != nil {
			return err
		}
		defer body.Close()
		a.log.Info().Str("api", f.address).Msg("Tapping")
		lines := json.NewDecoder(body)
		for n := uint(0); count == 0 || n < count; n++ {
			var line json.RawMessage
			if err := lines.Decode(&line); errors.Is(err, io.EOF) {
				a.log.Info().Msg("The process has stopped, or a reload has removed what was tapped")
				return nil
			} else if err != nil {
				return failure{fmt.Errorf("the tap broke off: %w", err)}
			}
			if err := a.printSample(line, f.asJSON); err != nil {
				return failure{err}
			}
		}
		return nil
	}
	f.addTo(c)
	c.Flags().IntVar(&rate, "rate", tap.DefaultRate, "most `events` a second from each pipeline")
	c.Flags().UintVarP(&count, "count", "n", 0, "stop after so many `events`")
	return c
}

func (a *app) printSample(line json.RawMessage, asJSON bool) error {
	var sample tap.Sample
	if err := json.Unmarshal(line, &sample); err != nil {
		return err
	}
	lines := []string{string(line)}
	if !asJSON {
		lines = sample.Lines()
		for i := range lines {
			lines[i] = printable(lines[i])
		}
	}
	_, err := fmt.Fprintln(a.stdout, strings.Join(lines, "\n"))
	return err
}
