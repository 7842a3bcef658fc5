// Package cli is the command line.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// messages is standard error, for lines.
	messages            io.Writer
	logLevel, logFormat string
	log                 zerolog.Logger
	descriptors         limits.Descriptors
}

// failure marks an error as one of running, and not of configuration or usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Main runs a command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, messages: newLogWriter(stderr), descriptors: limits.ProcessDescriptors()}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return exitDone
	}
	message := strings.TrimRight(err.Error(), "\n")
	switch {
	case a.logFormat == "json":
		log := zerolog.New(a.messages)
		log.Error().Timestamp().Msg(message)
	case strings.HasPrefix(message, "Error"):
		fmt.Fprintln(a.messages, message)
	default:
		fmt.Fprintln(a.messages, "Error:", message)
	}
	if errors.As(err, new(failure)) {
		return exitFailed
	}
	return exitUsage
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "wasmpipe",
		Short:             "A log and event pipeline whose filters and outputs are sandboxed WASM modules",
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.prepare() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, c.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.Var(choice(&a.logLevel, "info", "debug", "warn", "error"), "log-level", "least severe log lines to write")
	flags.Var(choice(&a.logFormat, "text", "json"), "log-format", "form of the log on standard error")
	root.AddCommand(a.runCommand(), a.checkCommand(), a.testCommand(), a.convertCommand(), a.explainCommand(), a.tapCommand(),
		a.pluginCommand(), a.dlqCommand(), a.bufferCommand(), a.grokCommand(), a.versionCommand())
	completeChoices(root)
	return root
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	c.AddCommand(commands...)
	return c
}

// prepare sets up what every command needs, once the flags are read.
func (a *app) prepare() error {
	if err := a.openLog(); err != nil {
		return err
	}
	if err := limits.SetMemoryLimit(); err != nil {
		a.log.Debug().Err(err).Msg("Cannot find a container's memory limit")
	}
	return nil
}

func (a *app) openLog() error {
	level, err := zerolog.ParseLevel(a.logLevel)
	out := a.messages
	if a.logFormat == "text" {
		out = zerolog.ConsoleWriter{Out: out, NoColor: !isTerminal(a.stderr), TimeFormat: time.DateTime}
	}
	a.log = zerolog.New(out).Level(level).With().Timestamp().Logger()
	return err
}

func (a *app) newHost() *host.Host { return a.hostWith(a.stdout, time.Now) }

func (a *app) hostWith(stdout io.Writer, now func() time.Time) *host.Host {
	return host.New(host.Settings{CacheDir: cacheDir(), Log: a.log, Stdout: stdout, Now: now, Descriptors: a.descriptors})
}

// cacheDir returns "" if there is no folder for it.
func cacheDir() string {
	if dir, _, _ := strings.Cut(os.Getenv("CACHE_DIRECTORY"), string(os.PathListSeparator)); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "wasmpipe")
}
