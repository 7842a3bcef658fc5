package input

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// copiesPerPush bounds what a shutdown has to wait for behind a slow pipeline.
const copiesPerPush = 128

func generatorSchema() abi.Plugin {
	return abi.Plugin{Name: "generator", Summary: "Repeats a message, for trials and benchmarks.", Options: []abi.Option{
		{Name: "message", Type: abi.TypeString, Default: "Hello world!", Description: "The text to repeat. It goes through the codec."},
		{Name: "count", Type: abi.TypeInt, Default: 0, Description: "How many times to repeat it; 0 is without end."},
	}}
}

type generator struct {
	base
	line  []byte
	count int64
}

func newGenerator(b base) (record.Input, error) {
	g := &generator{base: b, line: b.repeatedLine()}
	if count := b.Options.Get("count"); count.Exists() {
		var err error
		g.count, err = strconv.ParseInt(count.Text(), 10, 64)
		if err != nil || g.count < 0 {
			return nil, errors.New("count must be a whole number, or 0 for no end")
		}
	}
	return g, nil
}

// repeatedLine returns a generator's message, with its end.
func (b *base) repeatedLine() []byte {
	delimiter := b.decoding.Delimiter()
	return append(bytes.TrimSuffix([]byte(b.Options.Get("message").Text()), delimiter), delimiter...)
}

func (g *generator) Run(ctx context.Context, sink record.Sink) error {
	decoder := g.decoding.NewDecoder(g.source("", true), sink.Push)
	copies := int64(min(max(readSize/len(g.line), 1), copiesPerPush))
	block := bytes.Repeat(g.line, int(copies))
	for sent := int64(0); ctx.Err() == nil && (g.count == 0 || sent < g.count); sent += copies {
		if g.count > 0 {
			copies = min(copies, g.count-sent)
		}
		if err := decoder.Decode(block[:int(copies)*len(g.line)]); err != nil {
			return err
		}
	}
	return decoder.Finish()
}
