package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func modelsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "models",
		Short: "List and verify the neural networks that bundles may need",
		Long: `List and verify the neural networks that bundles may need.

There is one, for posture. It is kept in $` + modelfile.FolderVariable + `, or else in
~/.local/share/kinetrace/models. The first command that needs it downloads it.
The exit status is 1 if it is missing or wrong.`,
		Example: `  recognizer models
  recognizer models fetch`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, _, err := modelfile.Read()
			return listModel(path, err)
		},
	}
	command.AddCommand(&cobra.Command{
		Use:   "fetch",
		Short: "Download the networks that are missing or wrong",
		Long: `Download the networks that are missing or wrong.

HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply. $` + modelfile.MirrorVariable + ` may give the
URL of a folder that mirrors the files, or be "` + modelfile.Off + `" to forbid all downloads.`,
		Example: "  recognizer models fetch",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return listModel(modelfile.Ensure(command.Context(), cli.Download))
		},
	})
	return command
}

// listModel prints the pose network's entry, and returns its problem.
func listModel(path string, problem error) error {
	state := "ok, " + path
	if problem != nil {
		state = "missing or wrong"
	}
	fmt.Printf("%s\n  use      posture: Google's MoveNet SinglePose Lightning, Apache-2.0, %.1f MB\n  SHA-256  %s\n  file     %s\n",
		modelfile.Name, modelfile.Bytes/1e6, feature.PoseNetwork, state)
	return problem
}
