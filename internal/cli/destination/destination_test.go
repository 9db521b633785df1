package destination_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/kinetrace/kinetrace/internal/cli/destination"
)

func TestADestinationMustBeWritableAndHoldNothingElse(t *testing.T) {
	dir, files := t.TempDir(), fstest.MapFS{
		"empty":      {},
		"damaged":    {Data: []byte("kinetrace bundle\n")},
		"page":       {Data: []byte("<!doctype html>\n<p>")},
		"labels.csv": {Data: []byte("path,label\n")},
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	for name, allowed := range map[string]struct{ bundle, page bool }{
		"new": {true, true}, "empty": {true, true}, "damaged": {bundle: true}, "page": {page: true},
		"labels.csv": {}, ".": {}, "missing/new": {},
	} {
		path := filepath.Join(dir, name)
		if err := destination.ForBundle(path); (err == nil) != allowed.bundle {
			t.Errorf("a bundle to %s: %v", name, err)
		}
		if err := destination.ForPage(path); (err == nil) != allowed.page {
			t.Errorf("a page to %s: %v", name, err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != len(files) {
		t.Errorf("the checks leave %v", left)
	}
}
