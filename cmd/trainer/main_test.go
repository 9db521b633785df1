package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"trainer": main}) }

// trainer runs the program, which must succeed, and returns its output.
func trainer(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "trainer", args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("trainer %v: %v\n%s", args, err, &stderr)
	}
	return out
}

// TestScripts runs testdata/*.txtar. They share $CLIPS, four rendered clips each
// of walking and waving; $BUNDLE, which was trained on them; and a cache.
func TestScripts(t *testing.T) {
	clips, home := rendered.Render(t, 4, scene.Walking, scene.Waving), t.TempDir()
	bundle := filepath.Join(home, "shared.bundle")
	configs, err := filepath.Abs("../../configs")
	if err != nil {
		t.Fatal(err)
	}
	trainer(t, "train", clips, "-o", bundle, "--cache", filepath.Join(home, "kinetrace"))
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "CLIPS="+clips, "BUNDLE="+bundle, "CONFIGS="+configs, "STORED="+configs+"/../internal/starter/testdata", "HOME="+home, "XDG_CACHE_HOME="+home)
			env.Setenv("KINETRACE_MODELS", os.Getenv("KINETRACE_MODELS"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fails": fails, "interrupt": interrupt, "poke": poke, "show": show, "clip": clip, "atleast": atLeast, "entries": entries,
		},
	})
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// fails STATUS ARGS... runs the trainer, which must exit with STATUS and not panic.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("trainer", args[1:]...)
	if exitStatus(err) != number(ts, args[0]) || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("got %v, want status %s", err, args[0])
	}
}

// interrupt ARGS... presses Ctrl-C once the trainer has read its videos. It must
// say so, and exit with status 1.
func interrupt(ts *testscript.TestScript, _ bool, args []string) {
	command := exec.Command("trainer", args...)
	command.Dir, command.Env = ts.MkAbs("."), append(os.Environ(), "TMPDIR="+ts.Getenv("TMPDIR"))
	pipe, err := command.StderrPipe()
	ts.Check(err)
	ts.Check(command.Start())
	stderr := bufio.NewReader(pipe)
	for line := ""; !strings.HasSuffix(line, " s\n"); {
		line, err = stderr.ReadString('\n')
		ts.Check(err)
	}
	ts.Check(command.Process.Signal(os.Interrupt))
	rest, err := io.ReadAll(stderr)
	ts.Check(err)
	if err := command.Wait(); exitStatus(err) != 1 || !strings.HasSuffix(string(rest), "trainer: interrupted\n") {
		ts.Fatalf("got %v, after %s", err, rest)
	}
}

// poke FILE OFFSET [sealed] changes one byte of a bundle, and with "sealed" also corrects its
// checksum.
func poke(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	data[number(ts, args[1])] ^= 0x40
	if end := len(data) - sha256.Size; len(args) > 2 {
		sum := sha256.Sum256(data[:end])
		copy(data[end:], sum[:])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o600))
}

// show NAME renders NAME.y4m, in which people walk and wave in turn, and NAME.csv.
func show(ts *testscript.TestScript, _ bool, args []string) {
	var actions []scene.Action
	for range 4 {
		actions = append(actions, scene.Walking, scene.Waving)
	}
	s, name := scene.Show(actions, 1, rendered.Size), args[0]+".y4m"
	ts.Check(s.WriteVideo(ts.MkAbs(name)))
	manifest, err := os.Create(ts.MkAbs(args[0] + ".csv"))
	ts.Check(err)
	ts.Check(errors.Join(dataset.WriteManifest(manifest, []dataset.Video{{Name: name, Rows: s.Truth()}}), manifest.Close()))
}

// clip jumping|walking FILE renders a clip that is not among $CLIPS.
func clip(ts *testscript.TestScript, _ bool, args []string) {
	action := map[string]scene.Action{"jumping": scene.Jumping, "walking": scene.Walking}[args[0]]
	ts.Check(scene.Clip(action, 77, rendered.Size).WriteVideo(ts.MkAbs(args[1])))
}

// jsonNumber returns the number under a key such as events.f1 or methods.0.map.
func jsonNumber(data json.RawMessage, key string) (float64, error) {
	for step := range strings.SplitSeq(key, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(data, &list) == nil && i < len(list) {
			data = list[i]
		} else if err := json.Unmarshal(data, &object); err != nil {
			return 0, err
		} else {
			data = object[step]
		}
	}
	return strconv.ParseFloat(string(data), 64)
}

// atleast KEY LEAST checks a number in the one JSON object on standard output.
func atLeast(ts *testscript.TestScript, _ bool, args []string) {
	got, err := jsonNumber([]byte(ts.ReadFile("stdout")), args[0])
	ts.Check(err)
	least, err := strconv.ParseFloat(args[1], 64)
	if ts.Check(err); got < least {
		ts.Fatalf("%s is %v", args[0], got)
	}
}

// entries FOLDER N checks how many files a folder has.
func entries(ts *testscript.TestScript, _ bool, args []string) {
	files, err := os.ReadDir(ts.MkAbs(args[0]))
	if ts.Check(err); len(files) != number(ts, args[1]) {
		ts.Fatalf("%s holds %v", args[0], files)
	}
}
