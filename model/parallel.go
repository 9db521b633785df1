package model

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Parallel calls job for 0 to n-1 on all cores, and stops at the first error or
// when ctx ends. Jobs that write only to their own index give the same result
// at any thread count.
func Parallel(ctx context.Context, n int, job func(i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), runtime.NumCPU()))
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return job(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
