package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/internal/evaluate"
)

// Save is [Write] to a file. The path holds the old file or the new one, whole,
// whatever happens.
func Save(ctx context.Context, path, title string, e *evaluate.Evaluation) error {
	var html bytes.Buffer
	if err := Write(ctx, &html, title, e); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, html.Bytes(), 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// CheckDestination reports, before the work of evaluating, a path that cannot be
// written, or that holds a file which is no web page and would be lost.
func CheckDestination(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	} else if err == nil && info.Size() > 0 && !isPage(path) {
		return fmt.Errorf("will not replace %s with the report: it is not an HTML page", path)
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return pending.Cleanup()
}

func isPage(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	const sniffedBytes = 512
	start, err := io.ReadAll(io.LimitReader(f, sniffedBytes))
	return err == nil && strings.HasPrefix(http.DetectContentType(start), "text/html")
}
