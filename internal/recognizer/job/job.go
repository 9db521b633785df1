// Package job runs heavy or risky work in a child process of this same program,
// where it can neither crash the cameras nor keep memory once it is done.
package job

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/kinetrace/kinetrace/stream/camera/worker"
)

// Command is the sub-command that runs [Serve].
const Command = "job"

// repliesDescriptor is the child's pipe to its parent. Libraries print to standard output.
const repliesDescriptor = 3

// Progress is told the stage of a job, and the share of the job that is done.
type Progress func(stage string, share float64)

// Kind is a function that runs in a child. Its input and output travel as gob values.
type Kind[In, Out any] struct {
	Name string
	// Niceness lowers the child's priority, as in nice(1).
	Niceness int
	Do       func(ctx context.Context, in In, progress Progress) (Out, error)
}

// reply is progress, or the job's end.
type reply[Out any] struct {
	Stage string
	Share float64
	Ended bool
	Out   Out
	Error string
}

// Run does the job in a child, which is killed when ctx ends. Progress may be nil.
func (k Kind[In, Out]) Run(ctx context.Context, in In, progress Progress) (out Out, err error) {
	command, err := worker.Self(ctx, Command, k.Name)
	if err != nil {
		return out, err
	}
	replies, theirs, err := os.Pipe()
	if err != nil {
		return out, err
	}
	defer replies.Close()
	var complaint bytes.Buffer
	command.ExtraFiles, command.Stderr = []*os.File{theirs}, &complaint
	orders, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if _ = theirs.Close(); err != nil {
		return out, fmt.Errorf("cannot start the %s process: %w", k.Name, err)
	}
	if k.Niceness > 0 {
		// Linux gives each thread its own priority, and the group reaches them all.
		_ = syscall.Setpriority(syscall.PRIO_PGRP, command.Process.Pid, k.Niceness) // refused if it is lower already
	}
	_ = gob.NewEncoder(orders).Encode(in) // a child that cannot be told has died, which is reported below
	var r reply[Out]
	for decoder := gob.NewDecoder(replies); !r.Ended && decoder.Decode(&r) == nil; {
		if progress != nil && !r.Ended {
			progress(r.Stage, r.Share)
		}
	}
	_ = orders.Close()
	exit := command.Wait()
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case !r.Ended:
		first, _, _ := strings.Cut(complaint.String(), "\n")
		return out, fmt.Errorf("the %s process died: %s", k.Name, cmp.Or(first, fmt.Sprint(exit)))
	case r.Error != "":
		return out, Refusal(r.Error)
	}
	return r.Out, nil
}

// Refusal is an error that a job's own function returned.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Servable is a [Kind] of any input and output.
type Servable interface {
	name() string
	serve(ctx context.Context) error
}

// Serve is the whole life of a child: it does the job of the named kind.
func Serve(ctx context.Context, name string, kinds ...Servable) error {
	for _, kind := range kinds {
		if kind.name() == name {
			return kind.serve(ctx)
		}
	}
	return errors.New("only a running recognizer can use this command")
}

func (k Kind[In, Out]) name() string { return k.Name }

func (k Kind[In, Out]) serve(ctx context.Context) error {
	var in In
	if err := gob.NewDecoder(os.Stdin).Decode(&in); err != nil {
		return err
	}
	go func() {
		// Standard input ends with the parent, however that ends.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var mu sync.Mutex
	replies := gob.NewEncoder(os.NewFile(repliesDescriptor, "replies"))
	send := func(r reply[Out]) error {
		mu.Lock()
		defer mu.Unlock()
		return replies.Encode(r)
	}
	out, err := k.Do(ctx, in, func(stage string, share float64) { _ = send(reply[Out]{Stage: stage, Share: share}) })
	if err != nil {
		return send(reply[Out]{Ended: true, Error: err.Error()})
	}
	return send(reply[Out]{Ended: true, Out: out})
}
