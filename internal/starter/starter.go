// Package starter embeds the bundle that the recognizer uses when none is named. `make starter`
// trains it with the settings in train.yaml, only on the scenes that the trainingset command
// renders.
package starter

import (
	_ "embed"
	"fmt"

	"github.com/kinetrace/kinetrace/model/bundle"
)

// Actions lists the bundle's actions, for messages to the user.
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
