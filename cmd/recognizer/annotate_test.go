package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWithoutABundleTheStarterAnnotatesAFile(t *testing.T) {
	input, output := setUp(t).waving.path, filepath.Join(t.TempDir(), "out.mp4")
	status, stdout, stderr := execute(t, "run", "--annotate", output, input)
	contains(t, stdout, "waving starts")
	contains(t, stderr, "the starter bundle is used")
	if _, err := os.Stat(output); status != 0 || err != nil {
		t.Errorf("the status is %d, and the video: %v", status, err)
	}

	status, _, stderr = execute(t, "run", "--annotate", output, output)
	if contains(t, stderr, "is the source itself"); status != 2 {
		t.Errorf("annotating a file into itself gives the status %d, want 2", status)
	}
}
