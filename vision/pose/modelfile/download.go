package modelfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path"
	"testing"
	"time"
)

const (
	// MirrorVariable is the environment variable that gives the URL of a folder to
	// download from, in place of the pinned address.
	MirrorVariable = "KINETRACE_MODELS_URL"
	// Off is the value of MirrorVariable that forbids downloads.
	Off = "off"

	pinnedAddress = "https://github.com/google-coral/test_data/raw/104342d2d3480b3e66203073dac24f4e2dbb4c41/" + Name

	// silenceLimit is how long a server may send nothing, from the first try to connect.
	// A machine behind a firewall that drops packets waits this long.
	silenceLimit = 15 * time.Second
	// downloadLimit allows 5 kB a second.
	downloadLimit = 10 * time.Minute
)

// Report is told in a sentence that a download begins. The first function that it returns
// takes the share that is done, and the second is called at the end.
type Report func(notice string) (progress func(share float64), done func())

// Log returns a [Report] that logs the notice.
func Log(log *slog.Logger) Report {
	return func(notice string) (func(float64), func()) {
		log.Info(notice)
		return func(float64) {}, func() {}
	}
}

// Ensure returns the file's path. If the file is missing or wrong, it downloads it first,
// through the proxy that the environment names. Its errors are as those of [Read], or ctx's.
// To run the network, call pose.Prepare, which calls this.
func Ensure(ctx context.Context, report Report) (string, error) {
	return network().ensure(ctx, os.Getenv(MirrorVariable), silenceLimit, report)
}

func (f file) ensure(ctx context.Context, mirror string, silence time.Duration, report Report) (string, error) {
	found, _, problem := f.read()
	if problem == nil {
		return found, nil
	}
	from, err := address(mirror)
	if err == nil {
		shown := from.Scheme + "://" + from.Host + from.EscapedPath() // without a login or a token
		progress, done := report(fmt.Sprintf("downloading the pose network (%.1f MB) from %s to %s, since %v", float64(f.bytes)/1e6, shown, f.own, problem))
		if err = f.download(ctx, from, silence, progress); err != nil {
			err = fmt.Errorf("the download from %s failed: %w", from.Host, err)
		}
		done()
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	// Another process may have succeeded where this one failed.
	if found, _, problem = f.read(); problem == nil {
		return found, nil
	} else if err != nil {
		problem = fmt.Errorf("%w, and %w", problem, err)
	}
	return "", f.explain(problem)
}

// address returns where to download from.
func address(mirror string) (*url.URL, error) {
	switch {
	// A test binary, and each program that it becomes, may use only a mirror.
	case mirror == Off || mirror == "" && testing.Testing():
		return nil, errors.New("downloads are off")
	case mirror == "":
		return url.Parse(pinnedAddress)
	}
	u, err := url.Parse(mirror)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("%s must be an http or https URL, or %s", MirrorVariable, Off) // err could show a password
	}
	if path.Base(u.Path) == Name {
		return u, nil
	}
	if u.Path == "" {
		u.Path = "/"
	}
	return u.JoinPath(Name), nil
}

func (f file) download(ctx context.Context, from *url.URL, silence time.Duration, progress func(float64)) error {
	ctx, stop := context.WithTimeoutCause(ctx, downloadLimit, fmt.Errorf("it took over %v", downloadLimit))
	defer stop()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	timer := time.AfterFunc(silence, func() { giveUp(fmt.Errorf("nothing came for %v", silence)) })
	defer timer.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.String(), nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the rest repeats the URL
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	var received int
	content, err := io.ReadAll(io.TeeReader(io.LimitReader(response.Body, f.bytes+1), counter(func(n int) {
		received += n
		timer.Reset(silence)
		progress(float64(received) / float64(f.bytes))
	})))
	switch {
	case err != nil:
		return fmt.Errorf("after %d of %d bytes: %w", received, f.bytes, err)
	case int64(received) > f.bytes:
		return fmt.Errorf("what came %w: it has over %d bytes", ErrWrong, f.bytes)
	}
	if err := f.verify("what came", content); err != nil {
		return err
	}
	return f.save(content)
}

// counter is a writer that is told only how many bytes are written.
type counter func(n int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}
