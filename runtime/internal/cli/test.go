package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/pipelinetest"
)

// mostDifferences keeps one shifted event from burying the other tests. A JUnit report has them all.
const mostDifferences = 40

type testFlags struct {
	filesFlags
	junit        string
	only         *regexp.Regexp
	allowNetwork bool
}

func (f *testFlags) selects(name string) bool { return f.only == nil || f.only.MatchString(name) }

func (a *app) testCommand() *cobra.Command {
	f := new(testFlags)
	c := &cobra.Command{
		Use:   "test FILE|DIR...",
		Short: "Run the test blocks of pipeline files, with a fixed clock and no server contacted",
		RunE:  func(_ *cobra.Command, paths []string) error { return a.test(f, paths) },
	}
	f.addStatelessTo(c)
	c.Flags().StringVar(&f.junit, "junit", "", "`file` to write a JUnit XML report to")
	c.Flags().BoolVar(&f.allowNetwork, "allow-network", false, "send filters' HTTP requests that no http block matches to their servers")
	c.Flags().Func("run", "run only the tests whose names match this `regexp`", func(text string) (err error) {
		f.only, err = regexp.Compile(text)
		return err
	})
	return c
}

func (a *app) test(f *testFlags, paths []string) error {
	if _, isChosen := os.LookupEnv("TZ"); !isChosen {
		time.Local = time.UTC // so that a suite passes on every machine or on none
	}
	started := time.Now()
	clock := new(pipelinetest.Clock)
	network := &pipelinetest.Network{ContactsServers: f.allowNetwork}
	h := a.hostWith(io.Discard, clock.Now)
	h.SkipsSleep = true
	h.InterceptHTTP = network.Intercept
	h.AdmitDNS = network.AdmitDNS
	defer h.Close()
	assembler, _ := a.assembler(&f.filesFlags, paths, h) // tests need no data folder
	c, err := assembler.ReadWithTests(f.allowNetwork)
	if err != nil {
		return err
	}
	own, err := pipelinetest.RunOwnTests(assembler, c)
	if err != nil {
		return err
	}
	var results []pipelinetest.Result
	failed := 0
	note := func(result pipelinetest.Result) {
		results = append(results, result)
		if len(result.Differences) > 0 {
			failed++
		}
		a.printResult(result)
	}
	for _, result := range own {
		if f.selects(result.Test.Name) {
			note(result)
		}
	}
	for _, t := range c.Tests {
		if !f.selects(t.Name) {
			continue
		}
		result, err := pipelinetest.Run(assembler, clock, network, c, t)
		if err != nil {
			return err
		}
		note(result)
	}
	switch {
	case len(c.Tests)+len(own) == 0:
		return errors.New(`there is no test "name" { ... } block in these files`)
	case len(results) == 0:
		return fmt.Errorf("no test's name matches %q", f.only)
	}
	fmt.Fprintf(a.stdout, "%d passed, %d failed, in %v\n", len(results)-failed, failed, time.Since(started).Round(time.Millisecond))
	if f.junit != "" {
		report, err := pipelinetest.JUnit(results)
		if err = errors.Join(err, os.WriteFile(f.junit, report, 0o666)); err != nil {
			return failure{fmt.Errorf("--junit: %w", err)}
		}
	}
	if failed > 0 {
		return failure{fmt.Errorf("%d of %d tests failed", failed, len(results))}
	}
	return nil
}

func (a *app) printResult(r pipelinetest.Result) {
	outcome := "PASS"
	if len(r.Differences) > 0 {
		outcome = "FAIL"
	}
	fmt.Fprintf(a.stdout, "%s %s:%d: %s\n", outcome, r.Test.Range.Filename, r.Test.Range.Start.Line, printable(r.Test.Name))
	for i, line := range r.Differences {
		if i == mostDifferences {
			fmt.Fprintf(a.stdout, "    and %d more\n", len(r.Differences)-i)
			break
		}
		fmt.Fprintf(a.stdout, "    %s\n", printable(line))
	}
}
