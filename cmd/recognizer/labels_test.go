package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/stream/message"
)

// withLabels adds a section for all cameras to a site's config.
func (s *site) withLabels(section string) string {
	text, err := os.ReadFile(s.path)
	must(s.t, err)
	must(s.t, os.WriteFile(s.path, append(text, "labels: "+section+"\n"...), 0o600))
	return s.path
}

func TestASensitivityReachesEveryCameraThatHasNoneOfItsOwn(t *testing.T) {
	a := setUp(t)
	config := newSite(t, a, line("plain", a.waving.path, ""), line("own", a.waving.path, "labels: {waving: {sensitivity: 0}}")).withLabels("{Waving: {sensitivity: 0}}")
	firstEvents := func(args ...string) (offsets [3]float64) {
		status, out, log := execute(t, append([]string{"run", "--json", "--config", config, "given=" + a.waving.path}, args...)...)
		for i, name := range []string{"plain", "given", "own"} {
			starts := of(decodeLines(t, out), name, message.Start)
			if status != 0 || len(starts) == 0 {
				t.Fatalf("%s has no event, and the run ended with %d: %s", name, status, log)
			}
			offsets[i] = starts[0].Offset
		}
		return offsets
	}
	strict, lax := firstEvents(), firstEvents("--sensitivity", "WAVING=0.9")
	if late, early := strict[0], lax[0]; early >= late || strict != [3]float64{late, late, late} || lax != [3]float64{early, early, late} {
		t.Errorf("the first events come at %v s, and with the flag at %v s", strict, lax)
	}
	status, _, log := execute(t, "run", "--config", config, "--sensitivity", "dancing=0.9")
	if contains(t, log, `"dancing"`, "no such event"); status == 0 {
		t.Error("a label that the bundle lacks is accepted")
	}
}

func TestASettingUnderWhichALabelCanHardlyFireIsFlagged(t *testing.T) {
	a := setUp(t)
	old := *a
	var err error
	old.bundle, err = filepath.Abs("../../internal/starter/testdata/format1-pullback.bundle")
	must(t, err)
	for _, c := range []struct {
		assets        *assets
		setting, want string
	}{
		{a, "min_duration: 30s, sensitivity: 0.9", "with sensitivity 0.9 and min_duration 30s, at most 0 of its held-out examples raise an event"},
		{a, "threshold: 0.9999", "with threshold 0.9999, at most"},
		{a, "min_duration: 1s, sensitivity: 0.6", ""},
		{&old, "min_duration: 2s", "it is over before a min_duration of 2s"},
		{&old, "threshold: 0.8", ""},
	} {
		config := newSite(t, c.assets, line("hall", a.still.path, "")).withLabels("{waving: {" + c.setting + "}}")
		status, checked, _ := execute(t, "check", "--config", config)
		_, _, logged := execute(t, "run", "--config", config)
		for _, text := range []string{checked, logged} {
			if status != 0 || !strings.Contains(text, c.want) || strings.Contains(text, "can hardly fire") != (c.want != "") {
				t.Errorf("%s: check ended with %d, and %q is wanted in: %s", c.setting, status, c.want, text)
			}
		}
	}
}
