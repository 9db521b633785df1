package capture_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

func needHooks(t *testing.T) {
	t.Helper()
	if !capture.HooksOn() {
		t.Skip("it needs the FFmpeg hooks, which are " + capture.HooksStatus())
	}
}

// rerun runs the tests that match a pattern in a child process. They must pass and print nothing.
func rerun(t *testing.T, program, pattern string, env ...string) {
	t.Helper()
	child := exec.CommandContext(t.Context(), program, "-test.run="+pattern, "-test.skip=^TestFallback")
	child.Env = append(os.Environ(), env...)
	out, err := child.CombinedOutput()
	if printed, _, _ := strings.Cut(string(out), "PASS\n"); err != nil || printed != "" {
		t.Errorf("%v\n%s", err, out)
	}
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFaultyFileIsUsedAsFarAsItGoesAndReported(t *testing.T) {
	needHooks(t)
	path := source(t)
	const sound = " -f lavfi -i sine -shortest -c:a aac -b:a 8k" + capturetest.H264 + "-g 10"
	for name, arguments := range map[string]string{
		"sound.mp4": sound + " -movflags faststart", "sound.mkv": sound, "sound.flv": sound, "sound.avi": sound,
		"a.mp4": capturetest.H264 + "-g 10 -movflags faststart", "a.mkv": capturetest.H264 + "-g 10", "a.flv": capturetest.H264 + "-g 10",
		"a.ts": capturetest.H264 + "-g 10", "a.h264": capturetest.H264 + "-g 10", "a.avi": " -c:v mpeg4 -q:v 2 -g 10",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saved := capturetest.FFmpeg(t, path, "-i IN"+arguments, name)
			whole, err := os.ReadFile(saved)
			if err != nil {
				t.Fatal(err)
			}
			// These have no header that gives their length, so a cut may look like the end.
			headerless := name == "a.ts" || name == "a.h264"
			for _, share := range []float64{0.3, 0.55, 0.8} {
				got := mustPlay(t, write(t, t.TempDir(), name, string(whole[:int(share*float64(len(whole)))])), false)
				if part := got.duration / sourceSeconds; part < share-0.15 || part > share+0.15 || got.damage == "" && !headerless {
					t.Errorf("%g of the file gives %g of the video, with damage %q", share, part, got.damage)
				}
			}
			capturetest.Edit(t, saved, func(data []byte) []byte {
				_, _ = rand.NewChaCha8([32]byte{}).Read(data[len(data)*45/100 : len(data)/2])
				return data
			})
			if got := mustPlay(t, saved, false); got.duration < 0.8*sourceSeconds || got.damage == "" {
				t.Errorf("with noise in its middle it lasts %g s, with damage %q", got.duration, got.damage)
			}
		})
	}
}

func TestFaultyInputIsRefusedWithItsNameAndCause(t *testing.T) {
	dir := t.TempDir()
	made := func(arguments, name string) string { return capturetest.FFmpeg(t, "", "-f lavfi -i "+arguments, name) }
	// The playlists point at this readable video in the same folder.
	if err := os.Rename(made("testsrc=d=1"+capturetest.H264, "a.ts"), filepath.Join(dir, "other.ts")); err != nil {
		t.Fatal(err)
	}
	indexless := made("testsrc=d=1"+capturetest.H264, "indexless.mp4")
	capturetest.Edit(t, indexless, func(data []byte) []byte { return data[:len(data)/2] })
	noise := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text, notVideo := strings.Repeat("The door opened at nine.\n", 2000), capture.ErrNotVideo.Error()
	for path, cause := range map[string]string{
		filepath.Join(dir, "missing.mp4"):                 "no such file",
		dir:                                               "a folder",
		write(t, dir, "empty.mp4", ""):                    "empty",
		write(t, dir, "notes.txt", text):                  notVideo,
		write(t, dir, "notes.mp4", text):                  notVideo,
		write(t, dir, "notes.h264", text):                 notVideo,
		write(t, dir, "noise.avi", string(noise)):         notVideo,
		write(t, dir, "noise.bin", string(noise[:64000])): notVideo,
		write(t, dir, "list.mp4", "ffconcat version 1.0\nfile other.ts\n"):                                     notVideo,
		write(t, dir, "list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"): notVideo,
		write(t, dir, "huge.y4m", "YUV4MPEG2 W16000 H16000 F25:1 Cmono\nFRAME\n"):                              "16000x16000 are over the limit",
		indexless:                                notVideo,
		made("sine=d=1", "sound.wav"):            notVideo,
		made("testsrc -frames:v 1", "photo.png"): notVideo,
		made("testsrc -frames:v 1", "photo.jpg"): notVideo,
		made("sine=d=1 -f lavfi -i color=d=0.04 -map 0 -map 1 -c:v png -disposition:v attached_pic", "song.m4a"): notVideo,
	} {
		video, err := capture.OpenFile(path)
		if err == nil {
			video.Close()
			_, err = play(t, path, false)
		} else if !strings.Contains(err.Error(), path) {
			t.Errorf("%q does not name %s", err, path)
		}
		if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, capture.ErrNotVideo) != (cause == notVideo) {
			t.Errorf("%s: %v, want %q", filepath.Base(path), err, cause)
		}
	}
}

func TestFaultyURLGivesItsReasonAndNoPassword(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	_, err := capture.OpenURL(strings.Replace(server.URL, "://", "://admin:hunter2@", 1), nil, 10*time.Second)
	// Only the hooks can see the reason.
	if err == nil || strings.Contains(err.Error(), "404") != capture.HooksOn() || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error is %v", err)
	}
}

func TestUploadsAndCamerasAreReadByFewDemuxers(t *testing.T) {
	for name, common := range map[string]bool{"a.mkv": true, "a.flv": true, "a.ts": true, "a.avi": true, "a.ogv": true, "a.nut": false, "a.wtv": false, "a.mxf": false, "a.rm": false} {
		path := capturetest.FFmpeg(t, "", "-f lavfi -i testsrc=s=64x48:d=1", name)
		server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(path))))
		defer server.Close()
		opens := func(video *capture.Video, err error) bool {
			if err == nil {
				video.Close()
			}
			return err == nil
		}
		upload, camera := opens(capture.OpenUpload(path)), opens(capture.OpenURL(server.URL+"/"+name, nil, time.Minute))
		if file := opens(capture.OpenFile(path)); file != (common || capture.HooksOn()) || upload != common || camera != common {
			t.Errorf("%s opens as a file: %t, as an upload: %t, as a camera: %t", name, file, upload, camera)
		}
		if !common && capture.HooksOn() {
			if _, err := capture.OpenURL(server.URL+"/"+name, nil, time.Minute); err == nil || !strings.Contains(err.Error(), "formats") {
				t.Errorf("%s as a camera: %v", name, err)
			}
		}
	}
}

func TestTheLibrariesPrintNothingAboutFaultyInput(t *testing.T) {
	rerun(t, os.Args[0], "^TestFaulty", "OPENCV_FFMPEG_DEBUG=1", "OPENCV_FFMPEG_LOGLEVEL=48")
}

func TestAFileMayHaveAnyName(t *testing.T) {
	data, err := os.ReadFile(capturetest.FFmpeg(t, "", "-f lavfi -i testsrc=d=0.4"+capturetest.H264, "a.mp4"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"12:30:00.mp4", "pipe:0", "100%.mp4", "take%03d.MP4", "a%20b.mp4", "café ñ 門.mov", "-i", "7", "a?b#c!d.mp4", "\xff.mp4"} {
		if got, err := play(t, write(t, ".", name, string(data)), false); err != nil || len(got.frames) != 10 {
			t.Errorf("%q gives %d pictures: %v", name, len(got.frames), err)
		}
	}
}

func TestWholeRealVideosAreNotCalledDamaged(t *testing.T) {
	data := os.Getenv("KINETRACE_WHOLE_VIDEOS")
	if data == "" {
		t.Skip("set KINETRACE_WHOLE_VIDEOS to a folder of undamaged videos")
	}
	err := filepath.WalkDir(data, func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); ext == ".mp4" || ext == ".avi" || ext == ".mpg" {
			if got, err := play(t, path, false); err != nil || got.damage != "" {
				t.Errorf("%s: damage %q, error %v", path, got.damage, err)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCorruptedBytesInAnyFormatGivePicturesOrAnError(t *testing.T) {
	needHooks(t)
	path := source(t)
	for _, format := range capturetest.Formats() {
		// Between them, these formats cover every code path from a decoded frame to a picture.
		if !slices.Contains([]string{"mirrored.mp4", "size-and-depth-change.ts", "raw.mjpeg", "mpeg4.avi", "vp9.webm"}, format.Name) {
			continue
		}
		whole, err := os.ReadFile(format.Save(t, path))
		if err != nil {
			t.Fatal(err)
		}
		random, dir := rand.New(rand.NewPCG(1, 0)), t.TempDir()
		for round := range 6 {
			data := slices.Clone(whole)
			for range 20 { // mostly in the header
				data[random.IntN(len(data)>>random.IntN(10))] = byte(random.Uint32())
			}
			if got, err := playCorrected(t, write(t, dir, format.Name, string(data)), round%2 == 0, capture.Corrections{FPS: format.FPS}); err == nil && len(got.frames) == 0 {
				t.Errorf("%s, round %d: neither a picture nor an error", format.Name, round)
			}
		}
	}
}
