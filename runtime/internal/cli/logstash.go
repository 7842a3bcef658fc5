package cli

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addLogstashTo adds the flags with which Logstash is told its pipelines, and takes its names for the others.
func (f *filesFlags) addLogstashTo(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVarP(&f.logstash.Path, "path.config", "f", "", "a Logstash pipeline: a file, a folder or a `glob`")
	flags.StringVarP(&f.logstash.Text, "config.string", "e", "", "a Logstash pipeline as `text`")
	flags.StringVar(&f.logstash.SettingsDir, "path.settings", "", "`folder` with pipelines.yml and logstash.yml")
	flags.Var(choiceFlag{&f.ecs, []string{"v8", "v1", "disabled"}}, "pipeline.ecs_compatibility", "field names in Logstash pipelines (default v8)")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		switch name {
		case "pipeline.workers", "pipeline.batch.size", "pipeline.batch.delay", "pipeline.ordered", "log.level", "log.format":
			name = strings.ReplaceAll(strings.TrimPrefix(name, "pipeline."), ".", "-")
		case "pipeline.batch-size", "pipeline.batch-delay":
			name = strings.TrimPrefix(name, "pipeline.")
		case "path.data":
			name = "data-dir"
		case "config.reload.automatic":
			name = "watch"
		}
		return pflag.NormalizedName(name)
	})
}

// logstashSettings returns the flags that were given, by the names of Logstash's settings.
func (f *filesFlags) logstashSettings() map[string]string {
	o := f.overrides
	settings := map[string]string{
		"pipeline.workers": strconv.Itoa(o.Workers), "pipeline.batch.size": strconv.Itoa(o.BatchSize),
		"pipeline.ordered": o.Ordered, "pipeline.ecs_compatibility": f.ecs,
	}
	maps.DeleteFunc(settings, func(_, text string) bool { return text == "" || text == "0" })
	if o.BatchDelay != nil {
		settings["pipeline.batch.delay"] = strconv.FormatFloat(float64(*o.BatchDelay)/float64(time.Millisecond), 'f', -1, 64)
	}
	return settings
}

// identity returns the paths after which the default data folder is named.
func (f *filesFlags) identity(paths []string) []string {
	paths = slices.Clone(paths)
	if f.logstash.Path != "" {
		paths = append(paths, f.logstash.Path)
	}
	if f.logstash.Text != "" {
		paths = append(paths, fmt.Sprintf("text-%08x", crc32.ChecksumIEEE([]byte(f.logstash.Text))))
	}
	if len(paths) == 0 {
		return []string{f.logstash.SettingsDir}
	}
	return paths
}

// followSettings gives the flags that were left out the values that logstash.yml has for them.
func (a *app) followSettings(c *cobra.Command, f *runFlags) error {
	settings := f.logstash.ProcessSettings()
	values := map[string]string{
		"watch":      settings["config.reload.automatic"],
		"log-level":  strings.NewReplacer("trace", "debug", "fatal", "error").Replace(settings["log.level"]),
		"log-format": strings.Replace(settings["log.format"], "plain", "text", 1),
	}
	// A range of ports is what wasmpipe tries anyway.
	if _, err := strconv.Atoi(settings["api.http.port"]); err == nil {
		values["api"] = "127.0.0.1:" + settings["api.http.port"]
	}
	if settings["api.enabled"] == "false" {
		values["api"] = "off"
	}
	for name, value := range values {
		if value == "" || c.Flags().Changed(name) {
			continue
		}
		if err := c.Flags().Set(name, value); err != nil {
			return fmt.Errorf("logstash.yml: %w", err)
		}
	}
	return a.openLog()
}

func (a *app) convertCommand() *cobra.Command {
	f := new(filesFlags)
	var dir string
	c := &cobra.Command{
		Use:   "convert FILE|DIR...",
		Short: "Print Logstash pipelines as HCL that behaves the same",
		RunE:  func(_ *cobra.Command, paths []string) error { return a.convert(f, paths, dir) },
	}
	f.addStatelessTo(c)
	f.addOverridesTo(c)
	c.Flags().StringVar(&dir, "output-dir", "", "write a new file in this `folder` for each pipeline and chain")
	return c
}

func (a *app) convert(f *filesFlags, paths []string, dir string) error {
	h := a.newHost()
	defer h.Close()
	assembler, _ := a.assembler(f, paths, h) // converting needs no data folder
	converted, err := assembler.Convert()
	if err != nil {
		return err
	}
	for i, part := range converted {
		switch {
		case dir != "":
			err = writeNewFile(filepath.Join(dir, part.Name+".hcl"), part.Text)
		case i > 0:
			_, err = fmt.Fprint(a.stdout, "\n", part.Text)
		default:
			_, err = fmt.Fprint(a.stdout, part.Text)
		}
		if err != nil {
			return failure{err}
		}
	}
	return nil
}

// writeNewFile never overwrites. The file is private, since a pipeline may hold passwords.
func writeNewFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
