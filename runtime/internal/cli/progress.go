package cli

import (
	"context"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
)

// showProgress draws a bar while files are read, unless events are on the terminal too.
func (a *app) showProgress(n *node.Node) (hide func()) {
	if !isTerminal(a.stderr) || isTerminal(a.stdout) || a.logFormat == "json" {
		return func() {}
	}
	_, total := bytesRead(n)
	if total == 0 {
		return func() {}
	}
	bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(a.stderr), progressbar.OptionSetDescription("Reading"),
		progressbar.OptionShowBytes(true), progressbar.OptionClearOnFinish())
	shown, stop := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-shown.Done():
				_ = bar.Finish()
				return
			case <-time.After(100 * time.Millisecond):
				done, _ := bytesRead(n)
				_ = bar.Set64(min(done, total))
			}
		}
	})
	return func() {
		stop()
		drawing.Wait()
	}
}

func bytesRead(n *node.Node) (done, total int64) {
	for _, p := range n.Pipelines() {
		for _, in := range p.Definition().Inputs {
			if source, ok := in.Source.(input.Progress); ok {
				read, size := source.Progress()
				done, total = done+read, total+size
			}
		}
	}
	return done, total
}
