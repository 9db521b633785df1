package packaging

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const crashVariable = "KINETRACE_TEST_CRASH"

// crashes end a process in the ways that Go's runtime does.
var crashes = map[string]func(){
	"panic": func() { panic("on purpose") },
	"fatal error": func() {
		debug.SetMaxStack(1 << 16)
		var recurse func() int
		recurse = func() int { return recurse() + 1 }
		recurse()
	},
}

func TestMain(m *testing.M) {
	if crash := crashes[os.Getenv(crashVariable)]; crash != nil {
		crash()
	}
	m.Run()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// setting returns the unit's values for a key, joined by spaces.
func setting(t *testing.T, key string) string {
	t.Helper()
	var values []string
	for line := range strings.Lines(read(t, "kinetrace.service")) {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return strings.Join(values, " ")
}

func TestACrashIsRestartedForEverAndDumpsNoCore(t *testing.T) {
	for key, want := range map[string]string{"Restart": "on-failure", "StartLimitIntervalSec": "0", "LimitCORE": "0", "CoredumpFilter": "0"} {
		if got := setting(t, key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	notRestarted := strings.Fields(setting(t, "RestartPreventExitStatus") + " " + setting(t, "SuccessExitStatus"))
	for name := range crashes {
		command := exec.CommandContext(t.Context(), os.Args[0])
		command.Env = append(strings.Fields(setting(t, "Environment")), crashVariable+"="+name)
		out, err := command.CombinedOutput()
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok || !strings.Contains(string(out), name+": ") {
			t.Fatalf("no %s: %v\n%s", name, err, out)
		}
		// A death by a signal would call the core collector, which logs the environment.
		if !exit.Exited() || slices.Contains(notRestarted, strconv.Itoa(exit.ExitCode())) {
			t.Errorf("a %s ends with %v; want an exit status that is not among %v", name, exit, notRestarted)
		}
	}
}

func TestOnlyTheUntouchedSampleSkipsTheStart(t *testing.T) {
	dir, sample := t.TempDir(), read(t, "../configs/cameras.yaml")
	config, example := filepath.Join(dir, "config"), filepath.Join(dir, "example")
	condition := strings.NewReplacer("/etc/kinetrace/cameras.yaml", config, "/usr/share/doc/kinetrace/examples/cameras.yaml", example).
		Replace(setting(t, "ExecCondition"))
	check := func(when string, wantStart bool) {
		t.Helper()
		out, err := exec.CommandContext(t.Context(), "sh", "-c", condition).CombinedOutput()
		if (err == nil) != wantStart || strings.Contains(string(out), "put your cameras in") == wantStart {
			t.Errorf("%s: got %v and %q, want a start: %v", when, err, out, wantStart)
		}
	}
	write(t, config, sample)
	check("on a system that installs no documentation", true)
	write(t, example, sample)
	check("after installing", false)
	write(t, config, strings.ReplaceAll(sample, "door.example", "door.test"))
	check("after editing", true)
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	// The unit's programs must exist.
	unit := filepath.Join(t.TempDir(), "kinetrace.service")
	write(t, unit, strings.NewReplacer("/usr/bin/recognizer", "/bin/true", "/bin/kill", "/bin/true").Replace(read(t, "kinetrace.service")))
	out, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", unit).CombinedOutput()
	if err != nil || strings.Contains(string(out), "kinetrace.service") { // a bad key is only a warning
		t.Errorf("%v\n%s", err, out)
	}
}
