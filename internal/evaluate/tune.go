package evaluate

import (
	"fmt"
	"github.com/kinetrace/kinetrace/internal/train"
	"os"
)

func debug(t *train.Trained) {
	if os.Getenv("T_DEBUG") != "" {
		fmt.Fprintln(os.Stderr, t.Bundle.Actors, t.Bundle.Training.Choices, t.Bundle.Events, t.Bundle.Novelty, t.Validation.ClipAccuracy, t.Validation.Events.F1)
	}
}
