package accuracy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// showers returns an ffmpeg filter that lays white specks over a video. A share of the pixels start
// a speck, which the filter shape then draws. The specks move by shares of the picture in each frame.
func showers(share float64, shape string, across, down float64) string {
	return fmt.Sprintf("fps=25,format=gray,split[video][copy];[copy]trim=end_frame=1,geq='255*gt(%g,random(1))',%s,loop=-1:1,setpts=N/25/TB,scroll=%g:%g[specks];"+
		"[video][specks]blend=screen:shortest=1,format=yuv420p", share, shape, -across, -down)
}

// weathers are ffmpeg filters that show a video as a worse camera, or worse weather, would.
var weathers = []struct {
	name, filter string
	// moves is true for those that could pass for motion in an empty scene.
	moves bool
}{
	{"5 fps", "fps=5", false},
	{"tilted by 27 degrees", "rotate=-27*PI/180", false},
	{"a wide lens", "lenscorrection=k1=0.3:k2=0.1:i=bilinear", false},
	{"night", "lutyuv=y='15+val*0.06':u=128:v=128,noise=c0s=3:c0f=t", false},
	{"fog", "lutyuv=y='150+val*0.2',noise=c0s=2:c0f=t", false},
	{"grain", "noise=c0s=18:c0f=t", false},
	{"flicker", "eq=contrast='0.85+0.15*sin(23*t)':brightness='0.1*sin(23*t)':eval=frame", true},
	{"rolling bands", "format=gray,geq='p(X,Y)*(0.88+0.12*sin(14*Y/H+9*T))':interpolation=n,format=yuv420p", false},
	{"a lamp on one side", "format=gray,geq='p(X,Y)*(1-0.5*gt(mod(T,6),3)*clip(3*X/W-1,0,1))':interpolation=n,format=yuv420p", false},
	{"infrared", "lutyuv=y='60+0.5*val+25*sin(val/22)':u=128:v=128:enable='gt(mod(t,7),3.5)'", false},
	{"shake", "crop=trunc(0.45*iw)*2:trunc(0.45*ih)*2:'iw*(0.05+0.02*sin(11*t))':'ih*(0.05+0.02*sin(14*t))':exact=1", true},
	{"rain", showers(0.005, "avgblur=sizeX=1:sizeY=5,lut='20*val'", 0.02, 0.09), true},
	{"snow", showers(0.004, "gblur=0.8,lut='4*val'", 0.004, 0.015), false},
	{"a clock", `drawtext=text='2030-01-02 %{pts\:gmtime\:0\:%T} %{n}':fontsize=h/11:fontcolor=white:box=1:boxcolor=black@0.6:x=w-tw-2:y=h-th-4`, true},
}

// TestWeather teaches on KTH as it is, and tests on its outdoor videos from a fixed viewpoint.
func TestWeather(t *testing.T) {
	slow(t)
	b := learn(t, decodeToLearn(t, videos(t, "kth/train.csv")).Segments)
	outdoors := slices.DeleteFunc(videos(t, "kth/validation.csv"), func(v dataset.Video) bool {
		return !strings.Contains(v.Name, "_d1.") && !strings.Contains(v.Name, "_d3.")
	})
	for _, w := range weathers {
		t.Run(w.name, func(t *testing.T) {
			atLeast(t, "event F1", test(t, decode(t, filtered(t, outdoors, w.filter)), b).Events.F1, 0.90)
		})
	}
}

func TestScenesWithoutPeopleRaiseNoEventInAnyWeather(t *testing.T) {
	slow(t)
	var plain []dataset.Video
	for _, name := range []string{"waving-tree.mp4", "cars.mp4", "highway.mpg"} {
		plain = append(plain, whole(dataPath(t, "scenes/"+name), dataset.Background, name))
	}
	scenes := plain
	for _, w := range weathers {
		if w.moves {
			scenes = slices.Concat(scenes, filtered(t, plain, w.filter))
		}
	}
	f := decode(t, scenes)
	atMost(t, "events of the starter", float64(test(t, f, must[*bundle.Bundle](t)(starter.Bundle())).Events.False), 0)
	for _, manifest := range []string{"kth/train.csv", "youtube/labels.csv", "ut-interaction/labels.csv"} {
		b := learn(t, decodeToLearn(t, videos(t, manifest)).Segments)
		atMost(t, "events of "+manifest, float64(test(t, f, b).Events.False), 0)
	}
}

func TestRealNight(t *testing.T) {
	slow(t)
	b := learn(t, decodeToLearn(t, videos(t, "dark/train.csv")).Segments)
	atLeast(t, "clip accuracy", test(t, decode(t, videos(t, "dark/test.csv")), b).ClipAccuracy, 0.70)
}
