// Package cli holds what both programs' command lines share: the exit status,
// signals, the version and the progress bar.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// UsageError is a mistake on the command line that a command finds after cobra has parsed the flags.
type UsageError struct{ error }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Run runs a program, and returns its exit status: 0 done, 1 failed, 2 wrong
// usage. The first Ctrl-C or SIGTERM cancels the command's context, and the second
// kills the process.
func Run(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	// Cobra's own errors, which are all about usage, come before any command runs.
	ran := false
	markRuns(root, &ran)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil && command == root && root.Flags().NFlag() == 0:
		return 2 // cobra has shown the help
	case err == nil:
		return 0
	case !ran || errors.As(err, new(UsageError)):
		fmt.Fprintf(os.Stderr, "%s: %v\nSee '%s --help'.\n", root.Name(), err, command.CommandPath())
		return 2
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
	return 1
}

func markRuns(command *cobra.Command, ran *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(c *cobra.Command, args []string) error {
			*ran = true
			return run(c, args)
		}
	}
	for _, sub := range command.Commands() {
		markRuns(sub, ran)
	}
}

// release is set by the Makefile, through the linker.
var release string

// Release returns the program's version: the one that make gave it, or else the
// one that Go recorded, or else "(devel)".
func Release() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func version() string {
	return fmt.Sprintf("%s, OpenCV %s, %s kernels, FFmpeg hooks %s", Release(), capture.Version(), kernel.Name(), capture.HooksStatus())
}

// Notes prints what the user should know on standard error.
func Notes(notes []string) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", note)
	}
}
