// Package destination checks an output path before the work that produces the file: the path must
// be writable, and must not hold a file of a different kind.
package destination

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/model/bundle"
)

// ForBundle returns an error if path cannot be written, or holds a file that is not a bundle.
func ForBundle(path string) error {
	return check(path, "a Kinetrace bundle", func(start []byte) bool {
		_, err := bundle.Decode(start)
		return !errors.Is(err, bundle.ErrNotBundle)
	})
}

// ForPage returns an error if path cannot be written, or holds a file that is not a web page.
func ForPage(path string) error {
	return check(path, "an HTML page", func(start []byte) bool {
		return strings.HasPrefix(http.DetectContentType(start), "text/html")
	})
}

func check(path, kind string, isOfKind func(start []byte) bool) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	} else if err == nil && info.Size() > 0 {
		start, err := startOf(path)
		if err != nil {
			return fmt.Errorf("will not replace a file that cannot be read: %w", err)
		}
		if !isOfKind(start) {
			return fmt.Errorf("will not replace %s: it is not %s", path, kind)
		}
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return pending.Cleanup()
}

// startOf returns enough of the start of a file to identify its kind.
func startOf(path string) ([]byte, error) {
	const sniffedBytes = 512
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, sniffedBytes))
}
