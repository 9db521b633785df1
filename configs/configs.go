// Package configs holds the commented sample configs, and gives the programs
// those that they depend on.
package configs

import _ "embed"

// Paper is the text of paper.yaml, from which the trainer's comparison takes
// the first paper's settings.
//
//go:embed paper.yaml
var Paper string
