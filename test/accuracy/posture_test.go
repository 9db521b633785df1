package accuracy

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// raising counts the videos that have an event of a label.
func raising(e *evaluate.Evaluation, label string) (videos float64) {
	for _, r := range e.Replays {
		if slices.ContainsFunc(r.Events(), func(e score.Event) bool { return e.Label == label }) {
			videos++
		}
	}
	return videos
}

// relabelled returns the videos with one label of their rows replaced.
func relabelled(videos []dataset.Video, from, to string) []dataset.Video {
	for _, v := range videos {
		for i := range v.Rows {
			if v.Rows[i].Label == from {
				v.Rows[i].Label = to
			}
		}
	}
	return videos
}

func TestFallsTaughtInOneRoomAreFoundInOthers(t *testing.T) {
	slow(t)
	own, others := videos(t, "ur-fall/labels.csv"), videos(t, "other-rooms/labels.csv")
	b := learn(t, decodeToLearn(t, own).Segments)
	falls := func(videos []dataset.Video) float64 { return raising(test(t, decode(t, videos), b), "fall") }
	atLeast(t, "falls found, of 24", falls(labelled(others, "fall")), 20)
	atMost(t, "false falls in 12 daily clips", falls(labelled(others, dataset.Background)), 1)
	unrelated := slices.Concat(videos(t, "kth/labels.csv"), videos(t, "kth/other.csv"), videos(t, "ut-interaction/labels.csv"), videos(t, "youtube/labels.csv"))
	atMost(t, "share of unrelated clips with a false fall", falls(unrelated)/float64(len(unrelated)), 0.02)

	found := test(t, decode(t, labelled(own, "fall")), b).Replays
	lost := map[int]bool{}
	for frames := 1; frames <= 5; frames++ {
		shifted := filtered(t, labelled(own, "fall"), fmt.Sprintf("trim=start_frame=%d,setpts=PTS-STARTPTS", frames))
		for i, r := range test(t, decode(t, shifted), b).Replays {
			if len(found[i].Events()) > 0 && len(r.Events()) == 0 {
				lost[i] = true
			}
		}
	}
	atMost(t, "falls lost when the video is shifted by 1 to 5 frames", float64(len(lost)), 0)
}

func TestTheStarterFindsRealFalls(t *testing.T) {
	slow(t)
	settings(t) // skips without the network
	b := must[*bundle.Bundle](t)(starter.Bundle())
	atLeast(t, "falls found in other rooms, of 24", raising(test(t, decode(t, labelled(videos(t, "other-rooms/labels.csv"), "fall")), b), "falling"), 18)
	_, each := score.MatchEvents(test(t, decode(t, relabelled(videos(t, "ur-fall/labels.csv"), "fall", "falling")), b).Replays)
	atLeast(t, "event recall in UR Fall", each["falling"].Recall, 0.85)
	atLeast(t, "event precision in UR Fall", each["falling"].Precision, 0.85)
}

func TestOneActionIsEnough(t *testing.T) {
	slow(t)
	other := videos(t, "kth/other.csv")
	boxing := labelled(other, "boxing")
	for i, v := range boxing {
		boxing[i] = whole(v.Path, "boxing", v.Group)
	}
	b := learn(t, decodeToLearn(t, boxing[:5]).Segments)
	atLeast(t, "share of other videos of boxing with an event", raising(test(t, decode(t, boxing[5:]), b), "boxing")/float64(len(boxing[5:])), 1)
	for name, videos := range map[string][]dataset.Video{"waving": labelled(other, "handwaving"), "walking": labelled(videos(t, "kth/labels.csv"), "walking")} {
		atMost(t, "share of videos of "+name+" with an event", raising(test(t, decode(t, videos), b), "boxing")/float64(len(videos)), 0.1)
	}
}

// encodings are ffmpeg's arguments for eight forms of one video. Each ends with the file's extension.
var encodings = [][]string{
	{"-c", "copy", ".mp4"},
	{"-vf", "fps=50", "-crf", "18", ".mp4"},
	{"-c:v", "mjpeg", "-q:v", "3", ".avi"},
	{"-pix_fmt", "yuv420p10le", "-crf", "18", ".mkv"},
	{"-vf", "settb=1/1000,setpts=PTS+12*sin(N*1.7)+12", "-fps_mode", "passthrough", "-enc_time_base", "1/1000", "-crf", "18", ".mkv"},
	{"-vf", "scale=240:120,setsar=2/3", "-crf", "18", ".mp4"},
	{"-c:v", "libx265", "-x265-params", "log-level=none", "-crf", "20", ".mp4"},
	{"-vf", "scale=640:480", "-c:v", "mpeg2video", "-q:v", "3", ".ts"},
}

// sameInEachEncoding checks that a video gives the same events however it is stored.
func sameInEachEncoding(t *testing.T, b *bundle.Bundle, v dataset.Video) {
	differing, latest := 0.0, 0.0
	replays := test(t, decode(t, encoded(t, v, encodings)), b).Replays
	want := replays[0].Events()
	for i, r := range replays {
		got := r.Events()
		if !slices.EqualFunc(got, want, func(a, b score.Event) bool { return a.Label == b.Label }) || len(got) != len(v.Rows) {
			t.Logf("%q gives %+.2v", encodings[i], got)
			differing++
			continue
		}
		for k := range got {
			latest = max(latest, math.Abs(got[k].Start-want[k].Start))
		}
	}
	atMost(t, "encodings with other events", differing, 0)
	atMost(t, "seconds by which a start differs", latest, 0.45)
}
