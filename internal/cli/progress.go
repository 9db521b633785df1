package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Progress shows a job's progress and the time left on standard error: as a bar
// on a terminal, and elsewhere as a line every few seconds. The first function
// takes the share that is done, from any goroutine, and the second ends the display.
func Progress(job string) (progress func(share float64), done func()) {
	const steps = 1000
	started := time.Now()
	took := func() { fmt.Fprintf(os.Stderr, "%s: %.1f s\n", job, time.Since(started).Seconds()) }
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(job),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
		// A bar that cannot be drawn is no reason to stop.
		return func(share float64) { _ = bar.Set(min(int(share*steps), steps-1)) }, func() { _ = bar.Clear(); took() }
	}
	var mu sync.Mutex
	shown := started
	return func(share float64) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(shown) > 2*time.Second+time.Since(started)/10 && share > 0 && share < 1 {
			shown = time.Now()
			left := time.Duration(float64(time.Since(started)) * (1 - share) / share)
			fmt.Fprintf(os.Stderr, "%s: %.0f%%, %v left\n", job, 100*share, left.Round(time.Second))
		}
	}, took
}

// Download says on standard error that a download begins, and shows it as [Progress] does.
func Download(notice string) (progress func(share float64), done func()) {
	Notes([]string{notice})
	return Progress("Downloading")
}
