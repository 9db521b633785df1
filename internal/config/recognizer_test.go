package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/vision/capture"
)

const recognizerReference = "../../configs/cameras.yaml"

func labelsOnly(string) (*bundle.Bundle, error) {
	return &bundle.Bundle{Labels: []string{"waving", "background"}}, nil
}

// camerasOf reads a config's text as if its file were in dir.
func camerasOf(dir, text string) (*Recognizer, []camera.Camera, error) {
	var file recognizerFile
	d, err := parse(filepath.Join(dir, "c.yaml"), []byte(text), &file)
	if err != nil {
		return nil, nil, err
	}
	r, err := newRecognizer(d, file, func(string) {})
	if err != nil {
		return nil, nil, err
	}
	var common *bundle.Bundle
	if r.Bundle != "" {
		common, _ = labelsOnly(r.Bundle)
	}
	cameras, err := r.Cameras(common, labelsOnly)
	if err == nil {
		err = r.CheckLabels(cameras)
	}
	return r, cameras, errors.Join(err, r.ReadFleetKey())
}

func TestTheSampleOfCamerasLoadsAndShowsTheDefaults(t *testing.T) {
	sample, err := os.ReadFile(recognizerReference)
	dir := t.TempDir()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "hall.password"), []byte("a/b@c\r\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DOOR_PASSWORD", "x y#")
	r, cameras, err := camerasOf(dir, string(sample))
	if err != nil {
		t.Fatal(err)
	}
	door, hall := cameras[0], cameras[1]
	if door.Address != "rtsp://viewer:x%20y%23@door.example:554/stream2" || hall.Address != "rtsp://viewer:a%2Fb%40c@hall.example/stream2" {
		t.Errorf("the addresses are %s and %s", door.Address, hall.Address)
	}
	if len(door.Zones) != 1 || len(hall.Zones) != 2 || len(hall.Zones[1].Masks) != 1 || hall.Zones[0].Outline[0] != [2]float64{0, 0.2} ||
		!reflect.DeepEqual(hall.Labels, map[string]detect.LabelSettings{"waving": {Sensitivity: new(0.6), Threshold: 0.7}}) || r.Bundle != filepath.Join(dir, "actions.bundle") {
		t.Errorf("the cameras are %+v, with bundle %s", cameras, r.Bundle)
	}
	if n := r.NATS; hall.UDP || hall.Timeout != camera.DefaultTimeout || hall.FrozenAfter != camera.DefaultFrozenAfter ||
		n.OutboxMegabytes != bus.DefaultOutboxMegabytes || n.StreamMegabytes != bus.DefaultStreamMegabytes || n.Retention != bus.DefaultRetention {
		t.Errorf("not the defaults: %+v and %+v", hall, n)
	}
	if yard, desk := cameras[2], cameras[3]; yard.FPS != relay.DefaultRate || len(yard.Fingerprint) != 64 || desk.Mode != (capture.Mode{Width: 640, Height: 360, Format: "MJPG"}) {
		t.Errorf("the cameras are %+v and %+v", yard, desk)
	}
	every, err := yaml.Marshal(recognizerFile{Cameras: []cameraEntry{{Zones: []zoneEntry{{}}, Labels: map[string]labelEntry{"waving": {}}}}})
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(every)) {
		if key, _, _ := strings.Cut(strings.TrimLeft(line, " -"), ":"); !strings.Contains(string(sample), key+":") {
			t.Errorf("the sample lacks the key %s", key)
		}
	}
}

func TestAConfigAsPeopleTypeItGivesTheSameCameras(t *testing.T) {
	const clean = "bundle: b\nlog: {format: json}\ncameras:\n  - {name: Café Name, source: 'rtsp://host/User', user: Name, password: x, labels: {waving: {threshold: 0.8}}}\n"
	_, want, err := camerasOf("config", clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"a byte-order mark and CRLF": "\uFEFF" + strings.ReplaceAll(strings.Replace(clean, "bundle", "Bundle", 1), "\n", "\r\n"),
		"keys in capitals":           strings.NewReplacer("cameras", "CAMERAS", "name:", "Name:", "user:", "'User':", "labels", "Labels", "threshold", "Threshold", "json", "JSON").Replace(clean),
		"a label spelt otherwise":    strings.Replace(clean, "waving", "' Waving'", 1),
		"a title and empty lines":    "# Our cameras\n---\n\n" + strings.ReplaceAll(clean, "\n", "  \n\n"),
	} {
		if _, got, err := camerasOf("config", text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, and %v", name, got, err)
		}
	}
}

func TestAMistakeAboutACameraHasItsLineAndShowsNoSecret(t *testing.T) {
	const head = "bundle: b\ncameras:\n  - source: rtsp://host/a\n    "
	const square = "[[0,0],[1,0],[1,1]]"
	for text, want := range map[string]string{
		head + "pasword: s3cr3t":                                        `line 4: unknown key "pasword"`,
		head + "zones: [{password:s3cr3t}]":                             "line 4: unknown key at column 14 in cameras.0.zones.0",
		head + "password: *s3cr3t":                                      "must be in quotes",
		head + "password: s3cr3t${":                                     "line 4: cameras.0.password: write a secret as",
		head + "password: ${KINETRACE_NOT_SET}":                         "line 4: cameras.0.password: the environment variable KINETRACE_NOT_SET",
		head + "password: ${file:missing}":                              "line 4: cameras.0.password: cannot read the secret",
		head + "password: s3cr3t":                                       "line 3: cameras.0.source: a password needs a user",
		head + "timeout: 5":                                             "line 4: cameras.0.timeout: it needs a unit, such as 2s",
		head + "timeout: 5ms":                                           "line 4: cameras.0.timeout: 5ms is not between",
		head + "transport: ftp":                                         "line 4: cameras.0.transport: it must be tcp or udp",
		head + "rotate: 45":                                             "line 4: cameras.0.rotate: it must be 0, 90",
		head + "fps: 1000":                                              "line 4: cameras.0.fps: 1000 frames a second are not between",
		head + "size: 640x480":                                          "line 4: cameras.0.size: it applies only to a local camera",
		head + "fingerprint: ab":                                        "line 4: cameras.0.fingerprint: it applies only to an https",
		head + "\n  - {source: 0, size: big}":                           "line 5: cameras.1.size: it must be a width and a height",
		head + "\n  - {source: 0, format: h264}":                        "line 5: cameras.1.format: it must be mjpeg",
		head + "\n  - {source: 'https://h', fingerprint: ab}":           "line 5: cameras.1.fingerprint: it must be the certificate's SHA-256",
		head + "\n  - {source: 'https://h', ca_file: /dev/null}":        "line 5: cameras.1.ca_file: it holds no certificate",
		head + "\n  - source: rtsp://me:12?s3cr3t@host/":                "line 5: cameras.1.source: the URL has an @",
		head + "labels: {wave: {}}":                                     `line 4: cameras.0.labels.wave: the bundle raises no such event; it has ["waving"]`,
		head + "labels: {waving: {}, Waving: {}}":                       "line 4: cameras.0.labels.waving: the key is already on line 4",
		head + "labels: {waving: {}, wav ing: {}}":                      `"waving" is listed twice`,
		head + "name: a\n    Name: b":                                   "line 5: cameras.0.name: the key is already on line 4",
		head + "labels: {waving: {threshold: 80}}":                      "line 4: cameras.0.labels.waving.threshold: it must be above 0",
		head + "labels: {waving: {sensitivity: 70}}":                    "line 4: cameras.0.labels.waving.sensitivity: it must be a number from 0 to 1",
		head + "\nlabels: {fall: {sensitivity: 1}}":                     `line 5: labels.fall: the bundle raises no such event; it has ["waving"]`,
		head + "\nlabels: {waving: {sensitivity: .nan}}":                "line 5: labels.waving.sensitivity: it must be a number from 0 to 1",
		head + "masks: [[[0,0],[640,0],[640,360]]]":                     "line 4: cameras.0.masks.0: corner 2 must be",
		head + "masks: [[[0,0],[1,1],[0.5,0.5]]]":                       "line 4: cameras.0.masks.0: the polygon has no area",
		head + "masks: [[[0,0],[1,~],[1,1]]]":                           "corner 2 must be",
		head + "masks: [[" + strings.Repeat("[0,0],", 65) + "]]":        "3 to 64 corners",
		head + "zones: [{polygon: " + square + "}]":                     "line 4: cameras.0.zones.0.name: the name is empty",
		head + "zones: [" + strings.Repeat("{},", 17) + "]":             "at most 16",
		head + "name: a\n  - {name: a, source: 0}":                      `line 5: cameras.1.name: another camera is called "a"`,
		head + "\n  - source: me:s3cr3t@host":                           "line 5: cameras.1.source: it is neither a file nor a URL",
		head + "\n  - source: missing.mp4":                              "missing.mp4: no such file",
		"cameras: [{source: 0}]":                                        "line 1: cameras.0: the camera has no bundle",
		"cameras: [" + strings.Repeat("{},", 10001) + "]":               "the limit is 10000",
		"fleet:\n  name: a\n  key: s3cr3t":                              "line 3: fleet.key: the fleet's key must have at least 16",
		"fleet:\n  name: site 1":                                        "line 2: fleet: a fleet's name has",
		"fleet:\n  name: a\n  capacity: 513":                            "line 3: fleet: capacity must be",
		"log: {" + strings.Repeat("a: 1,", 1001) + "}":                  "line 1: log: a section may have at most 1000 keys",
		"nats:\n  listen: 0.0.0.0:4222":                                 "nats:",
		"nats:\n  prefix: a\n    password:s3cr3t":                       "line 2: nats.prefix: the value runs on into a password",
		head + "\n  - name: door\n      password:s3cr3t\n    source: 0": "line 5: cameras.1.name: the value runs on into a password",
		"nats:\n  user: a\n  password: !s3cr3t":                         "line 3: nats.password: YAML drops",
		"nats:\n  user: a\n  password: &s3cr3t":                         "line 3: nats.password: YAML drops",
		"nats:\n  user: a\n  password: !secret s3cr3t":                  "line 3: nats.password: YAML drops",
		head + "\n  - source: a.mp4\n      password s3cr3t":             "line 5: cameras.1.source: the value runs on into a password",
		"log:\n  level: loud":                                           "line 2: log: level must be",
	} {
		if _, _, err := camerasOf(t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%.120q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzRecognizer(f *testing.F) {
	for mistake := range mistakes {
		f.Add(oneCamera + mistake)
	}
	f.Add("bundle: b\ncameras: [{source: 'rtsp://a:$${x}@h', zones: [{name: a, polygon: [[0,0],[1,0],[1,1]]}], labels: {waving: {threshold: 0.5}}}]")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") { // it would read what the text names
			t.Skip()
		}
		_, cameras, err := camerasOf("config", text)
		for _, c := range cameras {
			for _, zone := range c.Zones {
				if box := zone.Bounds(); err == nil && !(box.W >= minZoneSide && box.H >= minZoneSide && box.W <= 1 && box.H <= 1) {
					t.Errorf("a zone has the bounds %v", box)
				}
			}
			if err == nil && (c.Bundle == nil || len(c.Zones) == 0 || c.Address == "") {
				t.Errorf("a camera is %+v", c)
			}
		}
	})
}
