package preview

import (
	"slices"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

func TestBetweenSlicesAnImagesSkeletonContinuesAWalkAndNotAJump(t *testing.T) {
	video, err := capture.OpenFile(capturetest.FFmpeg(t, "", "-f lavfi -i testsrc=s=64x48:d=0.2", "short.mp4"))
	natstest.Must(t, err)
	defer video.Close()
	_, err = video.Next()
	natstest.Must(t, err)
	for places, want := range map[[3]float64]int16{{0.25, 0.375, 0.5}: 562, {0.75, 0.625, 0.5}: 437, {0.1, 0.1, 0.5}: 500} {
		m := Maker{Request: Request{Rate: FullRate}}
		defer m.Close()
		for i, x := range places {
			pose := &feature.Pose{feature.LeftHip: {X: x, Y: 0.25, Confidence: 1}, feature.RightHip: {X: x, Y: 0.75, Confidence: 1}}
			m.Observe(&observe.Observation{}, &detect.Windows{Offset: 0.2 * float64(i), Each: []detect.Window{{Actor: 1, Pose: pose}, {Actor: 2}}})
		}
		if got := m.Make(video, 0.5, time.Time{}).Bones; !slices.Equal(got, []Line{{want, 250, want, 750}}) {
			t.Errorf("half a slice after %v, the bones are %v", places, got)
		}
	}
}
