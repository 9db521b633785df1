// Command trainer learns bundles from labelled video, and measures them.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
)

func main() {
	root := &cobra.Command{
		Use:   "trainer",
		Short: "Learn a bundle from labelled video, and measure it",
		Long: `Learn a bundle from labelled video, and measure it.

DATA is a folder with one sub-folder of clips for each label, or a CSV manifest
with the columns path and label and, optionally, start, end, group and box.`,
		Example: `  trainer train clips/ -o actions.bundle
  trainer eval clips/ --report report.html
  trainer compare clips/
  trainer inspect actions.bundle`,
	}
	root.AddCommand(trainCommand(), evalCommand(), compareCommand(), inspectCommand(), publishCommand())
	os.Exit(cli.Run(root))
}
