package model_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/kinetrace/kinetrace/model"
)

func TestParallelRunsEachJobOnce(t *testing.T) {
	runs := make([]int, 100)
	err := model.Parallel(t.Context(), len(runs), func(i int) error { runs[i]++; return nil })
	if err != nil || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
		t.Errorf("runs %v, error %v", runs, err)
	}
}

func TestParallelStopsAtAnErrorOrACancellation(t *testing.T) {
	const jobs = 100_000
	var started atomic.Int64
	failure := errors.New("failure")
	if err := model.Parallel(t.Context(), jobs, func(int) error { started.Add(1); return failure }); !errors.Is(err, failure) || started.Load() == jobs {
		t.Errorf("%d jobs started, error %v", started.Load(), err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := model.Parallel(ctx, jobs, func(int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation: %v", err)
	}
}
