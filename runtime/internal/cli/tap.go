package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/api"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/tap"
)

func (a *app) tapCommand() *cobra.Command {
	f, rate, count := new(clientFlags), 0, uint(0)
	c := &cobra.Command{Use: "tap [PIPELINE[.PLUGIN]]", Short: "Stream a sample of live events, and what each filter changed", Args: cobra.MaximumNArgs(1)}
	c.RunE = func(c *cobra.Command, args []string) error {
		response, err := f.get(c.Context(), "/_tap", url.Values{"target": args, "rate": {strconv.Itoa(rate)}})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		a.log.Info().Str("api", f.address).Msg("Tapping")
		lines := json.NewDecoder(response.Body)
		for n := uint(0); count == 0 || n < count; n++ {
			var line json.RawMessage
			if err := lines.Decode(&line); errors.Is(err, io.EOF) {
				why := cmp.Or(response.Trailer.Get(api.TapEndTrailer), "the process has stopped, or a reload has removed what was tapped")
				a.log.Info().Msg("The tap has ended: " + printable(why))
				return nil
			} else if err != nil {
				return failure{fmt.Errorf("the tap broke off, as when the process is killed: %w", err)}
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
	if asJSON {
		return writeJSONLine(a.stdout, line, isTerminal(a.stdout))
	}
	_, err := fmt.Fprintln(a.stdout, strings.Join(sample.Lines(), "\n"))
	return err
}

// writeJSONLine gives a program the very bytes, and a terminal the same JSON with nothing hidden in it.
func writeJSONLine(out io.Writer, line []byte, isForTerminal bool) error {
	if isForTerminal {
		line = []byte(tap.Visible(string(line)))
	}
	_, err := out.Write(append(line, '\n'))
	return err
}
