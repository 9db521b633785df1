// Package job runs one heavy or risky function in a child process, where it can
// neither crash the cameras nor keep memory once it is done.
package job

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/stream/child"
)

// Command is the sub-command that runs [Serve].
const Command = "job"

// Progress is told the stage of a job, and the share of the job that is done.
type Progress func(stage string, share float64)

// Kind is a function that runs in a child. Its input and output must suit encoding/gob.
type Kind[In, Out any] struct {
	Name string
	// Niceness lowers the child's priority, as in nice(1).
	Niceness int
	Do       func(ctx context.Context, in In, progress Progress) (Out, error)
}

// report is progress, or the job's end.
type report[Out any] struct {
	Stage string
	Share float64
	Ended bool
	Out   Out
	Error string
}

// Run does the job in a child, which is killed when ctx ends. Progress may be nil.
// An error of the function itself comes back as a [refusal.Invalid].
func (k Kind[In, Out]) Run(ctx context.Context, in In, progress Progress) (out Out, err error) {
	p, err := child.Start[In, report[Out]](ctx, child.Options{Args: []string{Command, k.Name}, Niceness: k.Niceness})
	if err != nil {
		return out, cmp.Or(ctx.Err(), fmt.Errorf("cannot start the %s process: %w", k.Name, err))
	}
	var r report[Out]
	for err = p.Send(in); err == nil && !r.Ended; {
		if r, err = p.Receive(time.Time{}); err == nil && progress != nil && !r.Ended {
			progress(r.Stage, r.Share)
		}
	}
	switch exit := p.End(); {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case err != nil:
		return out, fmt.Errorf("the %s process died: %s", k.Name, exit)
	case r.Error != "":
		return out, refusal.Invalid.Errorf("%s", r.Error)
	}
	return r.Out, nil
}

// Servable is a [Kind] of any input and output.
type Servable interface {
	name() string
	serve(ctx context.Context) error
}

// Serve is the main function of a child: it does the job of the named kind.
func Serve(ctx context.Context, name string, kinds ...Servable) error {
	for _, kind := range kinds {
		if kind.name() == name {
			return kind.serve(ctx)
		}
	}
	return child.ErrNoParent
}

func (k Kind[In, Out]) name() string { return k.Name }

func (k Kind[In, Out]) serve(ctx context.Context) error {
	parent, err := child.Connect[In, report[Out]]()
	if err != nil {
		return err
	}
	in, err := parent.Receive()
	if err != nil {
		return err
	}
	go func() {
		_, _ = parent.Receive() // there is no second order, so this returns when the parent has gone
		os.Exit(1)
	}()
	end := report[Out]{Ended: true}
	if end.Out, err = k.Do(ctx, in, func(stage string, share float64) { parent.Send(&report[Out]{Stage: stage, Share: share}) }); err != nil {
		end.Error = err.Error()
	}
	parent.Send(&end)
	return nil
}
