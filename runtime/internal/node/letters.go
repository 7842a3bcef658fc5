package node

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/mailbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

const (
	requestPeriod = 250 * time.Millisecond
	purgePage     = 1000
)

// LetterRequest asks for a pipeline's dead letters to be replayed or purged.
type LetterRequest struct {
	Purge bool `json:"purge"`
	// Plugin, if not empty, picks only the letters of the plugin with that id.
	Plugin string `json:"plugin"`
	// Buffer, if not empty, asks instead for the events of that orphaned buffer to go to the output Plugin.
	Buffer string `json:"buffer,omitempty"`
}

func (n *Node) replay(ctx context.Context, p *pipeline.Pipeline, r LetterRequest) LetterAnswer {
	if r.Buffer != "" {
		return answerOf(n.replayBuffer(ctx, p, r.Buffer, r.Plugin))
	}
	return answerOf(p.Replay(ctx, r.Picks))
}

// Picks reports whether the request is about a letter.
func (r LetterRequest) Picks(l *dlq.Letter) bool { return r.Plugin == "" || l.Plugin == r.Plugin }

// LetterAnswer says what came of a LetterRequest. Purged letters count as done.
type LetterAnswer struct {
	pipeline.Replayed
	Error string `json:"error,omitempty"`
}

func answerOf(result pipeline.Replayed, err error) LetterAnswer {
	if err != nil {
		return LetterAnswer{result, err.Error()}
	}
	return LetterAnswer{Replayed: result}
}

func purge(ctx context.Context, letters pipeline.DeadLetterQueue, r LetterRequest) (result pipeline.Replayed, err error) {
	err = letters.Visit(ctx, purgePage, func(page []dlq.Letter) ([]bool, error) {
		remove := make([]bool, len(page))
		for i := range page {
			remove[i] = r.Picks(&page[i])
			if remove[i] {
				result.Done++
			}
		}
		return remove, nil
	})
	return result, err
}

// serveRequests carries out the dlq commands of other processes, which cannot open the queue while this one has it.
func (n *Node) serveRequests(ctx context.Context, p *pipeline.Pipeline) {
	name := p.Definition().Name
	dir := n.assembler.State.Requests(name)
	log := n.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	for retry.Sleep(ctx, requestPeriod, nil) {
		if _, err := os.Stat(n.assembler.State.DeadLetters(name)); err != nil {
			continue // an unused queue leaves nothing on disk, and nothing to ask about
		}
		err := mailbox.Open(dir)
		if err == nil {
			err = mailbox.Serve(dir, func(r LetterRequest) any {
				if r.Purge {
					defer p.NotePurge()
					return answerOf(purge(ctx, p.DeadLetters(), r))
				}
				return n.replay(ctx, p, r)
			})
		}
		if err != nil {
			log.Error().Err(err).Msg("Cannot take requests about dead letters")
		}
	}
}

// HandleLetters has the process that runs the pipeline carry out a request or, if none does, does it here.
func HandleLetters(ctx context.Context, assembler *assemble.Assembler, name string, r LetterRequest) (LetterAnswer, error) {
	open := func() (*dlq.Queue, error) {
		return dlq.Open(assembler.State.DeadLetters(name), dlq.Options{}, assembler.Log)
	}
	isLocked := func() bool {
		letters, err := open()
		if err == nil {
			letters.Close()
		}
		return errors.Is(err, dlq.ErrLocked)
	}
	if isLocked() {
		answer, err := mailbox.Ask[LetterAnswer](ctx, assembler.State.Requests(name), r, isLocked)
		if !errors.Is(err, mailbox.ErrNobody) {
			return answer, err
		}
	}
	if !r.Purge {
		return replayHere(ctx, assembler, name, r)
	}
	letters, err := open()
	if err != nil {
		return LetterAnswer{}, err
	}
	return answerOf(purge(ctx, letters, r)), letters.Close()
}

// replayHere runs the pipeline with no input but the replay.
func replayHere(ctx context.Context, assembler *assemble.Assembler, name string, r LetterRequest) (LetterAnswer, error) {
	assembler.UsesState = true
	assembly, err := assembler.Assemble()
	if err != nil {
		return LetterAnswer{}, err
	}
	replay := new(funcInput)
	if !assembly.Isolate(name, replay) {
		assembly.Close()
		return LetterAnswer{}, errors.New("replay refused: the files no longer have this pipeline")
	}
	n, err := Open(assembler, assembly, NewDeadline(ctx, ctx, time.Minute))
	if err != nil {
		return LetterAnswer{}, err
	}
	var answer LetterAnswer
	replay.run = func(ctx context.Context) { answer = n.replay(ctx, n.Pipeline(name), r) }
	n.Start()
	err = n.Wait()
	return answer, err
}

// funcInput keeps a pipeline running for as long as a function does.
type funcInput struct{ run func(context.Context) }

func (*funcInput) Open() error  { return nil }
func (*funcInput) Close() error { return nil }

func (f *funcInput) Run(ctx context.Context, _ record.Sink) error {
	f.run(ctx)
	return nil
}
