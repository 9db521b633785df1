package modelfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/feature"
)

var content = bytes.Repeat([]byte("weights "), 20000)

// small stands in for the network's file, which is not distributed with Kinetrace.
func small(t *testing.T) file {
	return file{int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content)), filepath.Join(t.TempDir(), "new", "models"), t.TempDir()}
}

func put(t *testing.T, folder string, data []byte) string {
	t.Helper()
	path := filepath.Join(folder, Name)
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

func good(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }

func quiet(string) (func(float64), func()) { return func(float64) {}, func() {} }

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, text)
		}
	}
	if strings.Contains(text, "s3cr3t") {
		t.Errorf("a secret is in: %s", text)
	}
}

func TestTheEnvironmentChoosesTheFolders(t *testing.T) {
	for _, c := range []struct{ models, data, home, own, system string }{
		{"/models", "/data", "/home", "/models", ""},
		{"", "/data", "/home", "/data/kinetrace/models", systemFolder},
		{"", "relative", "/home", "/home/.local/share/kinetrace/models", systemFolder},
		{"", "", "", "", systemFolder},
	} {
		t.Setenv(FolderVariable, c.models)
		t.Setenv("XDG_DATA_HOME", c.data)
		t.Setenv("HOME", c.home)
		if f := network(); f.own != c.own || f.system != c.system {
			t.Errorf("%+v gave %+v", c, f)
		}
	}
}

func TestAMissingFileIsDownloadedOnceAndAnnounced(t *testing.T) {
	f := small(t)
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/moved" {
			good(w, r)
		} else if r.URL.Path == "/models/"+Name && password == "s3cr3t" {
			http.Redirect(w, r, "/moved", http.StatusFound)
		}
	})
	var notices []string
	var share float64
	var ended int
	for range 2 {
		path, err := f.ensure(t.Context(), strings.Replace(mirror, "//", "//me:s3cr3t@", 1)+"/models?token=s3cr3t", time.Minute, func(notice string) (func(float64), func()) {
			notices = append(notices, notice)
			return func(s float64) { share = s }, func() { ended++ }
		})
		if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("%s has %d bytes: %v", path, len(got), err)
		}
	}
	if len(notices) != 1 || share != 1 || ended != 1 {
		t.Fatalf("notices %q, share %v, ended %d times", notices, share, ended)
	}
	says(t, notices[0], mirror+"/models/"+Name, f.own, "missing")
}

func TestAWrongFileIsNamedAndThenReplaced(t *testing.T) {
	mirror := serve(t, good)
	for want, data := range map[string][]byte{
		"only 0 of":      nil,
		"only 100 of":    content[:100],
		"its SHA-256 is": bytes.ToUpper(content),
		"not a file of":  append(bytes.Clone(content), 0),
	} {
		f := small(t)
		path := put(t, f.own, data)
		_, err := f.ensure(t.Context(), Off, time.Minute, nil)
		if !errors.Is(err, ErrWrong) {
			t.Fatalf("%s: %v", want, err)
		}
		says(t, err.Error(), path, want, f.checksum)
		if got, err := f.ensure(t.Context(), mirror, time.Minute, quiet); got != path || err != nil {
			t.Errorf("%s: got %s, %v", want, got, err)
		}
	}
}

func TestTheSystemsCopyServesWhenTheUsersIsMissingOrWrong(t *testing.T) {
	f := small(t)
	want := put(t, f.system, content)
	for range 2 {
		if got, err := f.ensure(t.Context(), Off, time.Minute, nil); got != want || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
		put(t, f.own, content[:9])
	}
}

func TestAFailedDownloadLeavesNothingAndSaysWhatToDo(t *testing.T) {
	closed := httptest.NewServer(nil)
	defer closed.Close()
	untrusted := httptest.NewTLSServer(http.HandlerFunc(good))
	defer untrusted.Close()
	partly := func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(content[:5000])
		w.(http.Flusher).Flush()
	}
	mirrors := map[string]string{
		"404 Not Found":     serve(t, http.NotFound),
		"only 6 of":         serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }),
		"its SHA-256 is":    serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.ToUpper(content)) }),
		"after 5000 of":     serve(t, func(w http.ResponseWriter, _ *http.Request) { partly(w) }),
		"d: nothing came":   serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
		"s: nothing came":   serve(t, func(w http.ResponseWriter, r *http.Request) { partly(w); <-r.Context().Done() }),
		"certificate":       untrusted.URL,
		"refused":           closed.URL + "?token=s3cr3t",
		"http or https":     "://me:s3cr3t@",
		"downloads are off": "",
		"it has over": serve(t, func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				good(w, r)
			}
		}),
	}
	closed.Close()
	for want, mirror := range mirrors {
		f, silence := small(t), time.Minute
		if strings.Contains(want, "nothing came") {
			silence = time.Second
		}
		_, err := f.ensure(t.Context(), mirror, silence, quiet)
		if left, _ := os.ReadDir(f.own); !errors.Is(err, ErrMissing) || errors.Is(err, context.Canceled) || len(left) > 0 {
			t.Fatalf("%s: %v, and it left %v", want, err, left)
		}
		says(t, err.Error(), want, Name, f.checksum, f.own)
	}
}

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	f := small(t)
	f.own = filepath.Join(put(t, t.TempDir(), nil), "models")
	_, err := f.ensure(t.Context(), serve(t, good), time.Minute, quiet)
	says(t, fmt.Sprint(err), "cannot write in "+f.own)
}

func TestAnInterruptedDownloadIsNotAFailedOne(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	mirror := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := small(t).ensure(ctx, mirror, time.Minute, quiet); !errors.Is(err, context.Canceled) || errors.Is(err, ErrMissing) {
		t.Error(err)
	}
}

func TestDownloadsAtOnceLeaveOneWholeFile(t *testing.T) {
	const downloads = 8
	var asked, all sync.WaitGroup
	asked.Add(downloads)
	f, mirror := small(t), serve(t, func(w http.ResponseWriter, r *http.Request) { asked.Done(); asked.Wait(); good(w, r) })
	for range downloads {
		all.Go(func() {
			if _, err := f.ensure(t.Context(), mirror, time.Minute, quiet); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if left, err := os.ReadDir(f.own); len(left) != 1 {
		t.Errorf("the folder has %v: %v", left, err)
	}
}

func TestOnlyTheNetworkIsSaved(t *testing.T) {
	t.Setenv(FolderVariable, t.TempDir())
	if err := Save(make([]byte, Bytes)); !errors.Is(err, ErrWrong) {
		t.Error(err)
	}
	_, _, err := Read()
	if !errors.Is(err, ErrMissing) {
		t.Fatal(err)
	}
	says(t, err.Error(), Name, feature.PoseNetwork, os.Getenv(FolderVariable))
}
