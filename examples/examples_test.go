package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var must = natstest.Must

func TestGo(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "subscriber")
	prepare(t, ".", "go", "build", "-buildvcs=false", "-o", program, "./go")
	checkSubscriber(t, program)
}

func TestJavaScript(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"node", "npm"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("the JavaScript example needs %s, which is not installed", tool)
		}
	}
	dir := t.TempDir()
	for _, name := range []string{"package.json", "subscribe.mjs"} {
		data, err := os.ReadFile(filepath.Join("javascript", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	prepare(t, dir, "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	checkSubscriber(t, "node", filepath.Join(dir, "subscribe.mjs"))
}

func prepare(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func checkSubscriber(t *testing.T, program string, args ...string) {
	t.Helper()
	b, err := bus.Open(t.Context(), bus.Options{Listen: "127.0.0.1:0"})
	must(t, err)
	defer func() { must(t, b.Close()) }()
	var stdout, stderr natstest.Log
	subscriber := exec.CommandContext(t.Context(), program, append(args, b.URL())...)
	subscriber.Stdout, subscriber.Stderr = &stdout, &stderr
	must(t, subscriber.Start())
	stderr.Await(t, "listening")

	must(t, b.Publish(natstest.Window("front door")))
	for _, m := range natstest.Event("front door", 2) {
		must(t, b.Publish(m))
	}
	stdout.Await(t, "ended")
	must(t, subscriber.Process.Signal(os.Interrupt))
	must(t, subscriber.Wait())
	if want := "front door: waving started\nfront door: waving ended after 3.0 s (finished)\n"; stdout.String() != want {
		t.Errorf("printed\n%swant\n%s", &stdout, want)
	}
}
