// Package starter embeds the bundle that the recognizer uses when none is named.
// `make starter` trains it, with the settings in train.yaml, on nothing but the
// scenes that the command in lessons renders.
package starter

import (
	_ "embed"
	"fmt"

	"github.com/kinetrace/kinetrace/model/bundle"
)

// Actions names what the bundle knows, for people to read.
const Actions = "running, walking, waving"

//go:embed starter.bundle
var file []byte

// Bundle returns the starter bundle.
func Bundle() (*bundle.Bundle, error) {
	b, err := bundle.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("the starter bundle does not fit this build; give --bundle, or run 'make starter' and build again: %w", err)
	}
	return b, nil
}
