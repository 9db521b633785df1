package capture_test

import (
	"bytes"
	"cmp"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/vision/capture"
)

// wantStatus names the variable that tells a child process which status to expect.
const wantStatus = "WANT_HOOKS_STATUS"

// Other tests skip themselves without the hooks, so this one must notice that they are off.
func TestTheHooksHaveTheExpectedStatus(t *testing.T) {
	want := cmp.Or(os.Getenv(wantStatus), "on")
	if got := capture.HooksStatus(); !strings.HasPrefix(got, want) || capture.HooksOn() != (want == "on") {
		t.Errorf("the hooks are %s, want %s", got, want)
	}
}

// compile builds a shared library from C source.
func compile(t *testing.T, name string, arguments ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), name)
	arguments = append([]string{"-shared", "-fPIC", "-o", library}, append(arguments, "-ldl")...)
	if out, err := exec.CommandContext(t.Context(), "cc", arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return library
}

func TestFallbackPassesEveryTestThatDoesNotNeedTheHooks(t *testing.T) {
	t.Parallel()
	rerun(t, os.Args[0], "^Test", capture.HooksVariable+"=off", wantStatus+"=off ("+capture.HooksVariable)
}

// quickTests check the status, decode a file, and fail to open a URL that has a password.
const quickTests = "ExpectedStatus|ColourIs|FaultyURL"

func TestFallbackIsChosenForAnFFmpegThatDoesNotMatchItsHeaders(t *testing.T) {
	t.Parallel()
	for macros, reason := range map[string]string{
		"-DVERSION_OF=avformat_version -DVERSION=99<<16": "libavformat is version 99.0, but",
		"-DVERSION_OF=avcodec_version -DVERSION=1<<16":   "libavcodec is version 1.0, but",
		"-DVERSION_OF=avutil_version -DVERSION=99<<16":   "libavutil is version 99.0, but",
		"-DVERSION_OF=swscale_version -DVERSION=99<<16":  "libswscale is version 99.0, but",
		`-DMISSING="avcodec_open2"`:                      "avcodec_open2 was not found",
	} {
		library := compile(t, "other_ffmpeg.so", append(strings.Fields(macros), "testdata/other_ffmpeg.c")...)
		rerun(t, os.Args[0], quickTests, "LD_PRELOAD="+library, wantStatus+"=off ("+reason)
	}
}

// A copy of this program exports one hook under another name. The dynamic linker
// then binds OpenCV straight to FFmpeg, as it does when FFmpeg is private.
// It is not parallel, because a concurrent fork would keep the copy open for writing.
func TestFallbackIsChosenIfAnyHookIsBypassed(t *testing.T) {
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		t.Fatal(err)
	}
	names := file.Section(".dynstr")
	for _, hook := range []string{"avformat_open_input", "avformat_find_stream_info", "av_read_frame", "avcodec_open2", "avcodec_receive_frame"} {
		changed := bytes.Clone(program)
		table := changed[names.Offset:][:names.Size]
		table[bytes.Index(table, []byte(hook+"\x00"))] = 'X'
		path := write(t, t.TempDir(), "bypassed", string(changed))
		if err := os.Chmod(path, 0o700); err != nil {
			t.Fatal(err)
		}
		rerun(t, path, quickTests, wantStatus+"=off (OpenCV's calls of "+hook+" bypass")
	}
}
