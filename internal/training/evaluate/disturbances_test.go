package evaluate_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

func TestOnlyAnExcerptOfALongVideoIsDisturbed(t *testing.T) {
	b, err := bundle.Load("../../starter/testdata/format1-pullback.bundle")
	natstest.Must(t, err)
	// The video is still for four minutes, but for a wave at its end.
	wave := filepath.Join(t.TempDir(), "wave.mp4")
	natstest.Must(t, fixture.Encode(fixture.Waving(fixture.Size), wave))
	path := capturetest.FFmpeg(t, wave, "-i IN -vf tpad=start_duration=240:start_mode=clone -preset ultrafast", "long.mp4")
	decode := func(set *dataset.Set, plan augment.Plan) (*featurecache.Set, error) {
		return featurecache.LoadVariants(t.Context(), set, b.Features, plan, featurecache.Cache(t.TempDir()), func(float64) {})
	}
	f, err := decode(&dataset.Set{Videos: []dataset.Video{{Path: path, Rows: []dataset.Row{{Label: "waving", Start: 240, End: math.Inf(1)}}}}}, nil)
	natstest.Must(t, err)
	e, err := evaluate.Test(t.Context(), f, b)
	natstest.Must(t, err)
	natstest.Must(t, e.Disturb(t.Context(), decode))
	plain, tilted := e.Disturbances[0].Events, e.Disturbances[2].Events
	if plain.Matched != 1 || tilted.Matched != 1 || plain.MedianDelay != e.Events.MedianDelay || math.Abs(tilted.MedianDelay-plain.MedianDelay) > 1 || 3600*tilted.Hours > 201 {
		t.Errorf("the whole video gives %+v, its excerpt %+v, and that tilted %+v", e.Events, plain, tilted)
	}
}
