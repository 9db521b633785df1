package detect_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
)

func TestAHigherSensitivityNeverAsksForMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trained := bundle.EventRule{Threshold: rapid.Float64Range(0, 0.99).Draw(t, "threshold"), Windows: rapid.Float64Range(0.1, 1000).Draw(t, "windows"), Pause: 3}
		at := func(percent int) bundle.EventRule {
			return detect.LabelSettings{Sensitivity: new(float64(percent) / 100)}.Rule(trained)
		}
		percent := rapid.IntRange(0, 99).Draw(t, "percent")
		low, high := at(percent), at(percent+1)
		if !(high.Threshold >= 0 && high.Threshold <= low.Threshold+1e-12 && low.Threshold < 1 && high.Windows < low.Windows) || at(50) != trained {
			t.Fatalf("%+v is followed by %+v, and the middle is %+v", low, high, at(50))
		}
	})
}

func TestAThresholdReplacesThatOfTheSensitivity(t *testing.T) {
	top := detect.LabelSettings{Sensitivity: new(1.0)}
	if got := top.Rule(usualRule); math.Abs(got.Threshold-0.02) > 1e-9 || got.Windows != 1 {
		t.Errorf("the highest sensitivity gives %+v", got)
	}
	top.Threshold = 0.7
	if got := top.Rule(usualRule); got.Threshold != 0.7 || got.Windows != 1 {
		t.Errorf("with a threshold it gives %+v", got)
	}
}

func TestSettingsApplyWhateverTheLetterCase(t *testing.T) {
	if got := detect.SettingsOf(map[string]detect.LabelSettings{"Fall": {MinSeconds: 1}, "wave": {MinSeconds: 2}}, "fall"); got.MinSeconds != 1 {
		t.Errorf("got %+v", got)
	}
}
