package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestACamerasOwnSettingsOverrideTheFlagAndTheFlagThoseForAllCameras(t *testing.T) {
	r, err := ReadRecognizer(natstest.File(t, []byte(`
labels:
  FALL: {threshold: 0.9, min_duration: 1s}
  wave: {sensitivity: 0.2, threshold: 0.9}
  run: {sensitivity: 0}
cameras:
  - {source: 0}
  - {source: 1, labels: {fall: {sensitivity: 0.8, min_duration: 0s}, Wave: {threshold: 0.6}}}
  - {source: 2, bundle: other}
`)), func(string) {})
	natstest.Must(t, err)
	natstest.Must(t, r.Sensitivities.Set("WAVE=0.7"))
	other := func(string) (*bundle.Bundle, error) { return &bundle.Bundle{Labels: []string{"run"}}, nil }
	cameras, err := r.Cameras(&bundle.Bundle{Labels: []string{"Fall", "background", "wave"}}, other)
	natstest.Must(t, err)
	natstest.Must(t, r.CheckLabels(cameras))
	for i, want := range []map[string]detect.LabelSettings{
		{"Fall": {Threshold: 0.9, MinSeconds: 1}, "wave": {Sensitivity: new(0.7)}},
		{"Fall": {Sensitivity: new(0.8)}, "wave": {Sensitivity: new(0.7), Threshold: 0.6}},
		{"run": {Sensitivity: new(0.0)}},
	} {
		if got := cameras[i].Labels; !reflect.DeepEqual(got, want) {
			t.Errorf("camera %d has %+v, want %+v", i, got, want)
		}
	}
}

func TestTheSensitivityFlag(t *testing.T) {
	known := []string{"a=b", "background", "wave"}
	var s Sensitivities
	for _, text := range []string{"a=b=1", "0.3"} {
		natstest.Must(t, s.Set(text))
	}
	got := map[string]detect.LabelSettings{}
	s.Apply(got, known)
	if want := (map[string]detect.LabelSettings{"a=b": {Sensitivity: new(1.0)}, "wave": {Sensitivity: new(0.3)}}); !reflect.DeepEqual(got, want) || s.Check(known) != nil {
		t.Errorf("got %+v, and %v", got, s.Check(known))
	}
	for text, want := range map[string]string{
		"wave": "write a label and a number", "=1": "write a label and a number", "wave=70": "from 0 to 1", "NaN": "from 0 to 1",
		"fall=1": `"fall": the bundle raises no such event; it has ["a=b" "wave"]`, "background=1": "no such event",
	} {
		var s Sensitivities
		err := s.Set(text)
		if err == nil {
			err = s.Check(known)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
