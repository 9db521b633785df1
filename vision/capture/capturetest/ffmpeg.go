// Package capturetest saves a video, with the ffmpeg program, in the many ways
// in which users bring theirs. Only tests import it.
package capturetest

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// FFmpeg writes a file of this name into a temporary folder, and returns its
// path. The arguments are split at spaces, and IN stands for the input's path.
func FFmpeg(tb testing.TB, input, arguments, name string) string {
	tb.Helper()
	path, args := filepath.Join(tb.TempDir(), name), strings.Fields("-nostdin -v error "+arguments)
	for i := range args {
		if args[i] == "IN" {
			args[i] = input
		}
	}
	if out, err := exec.CommandContext(tb.Context(), "ffmpeg", append(args, "-threads", "1", "file:"+path)...).CombinedOutput(); err != nil {
		tb.Fatalf("ffmpeg %s: %v\n%s", arguments, err, out)
	}
	return path
}

// Edit replaces the bytes of a file.
func Edit(tb testing.TB, path string, change func(data []byte) []byte) {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, change(data), 0o600)
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// Display returns an edit that gives the first track of an MP4 file a display
// matrix, which shows a step across as (a, b) and a step down as (c, d).
// The options of ffmpeg that do so differ between its versions.
func Display(a, b, c, d int32) func([]byte) []byte {
	return func(data []byte) []byte {
		const matrixOffset, fractionBits = 44, 16
		matrix := data[bytes.Index(data, []byte("tkhd"))+matrixOffset:]
		for i, value := range []int32{a, b, 0, c, d} {
			binary.BigEndian.PutUint32(matrix[4*i:], uint32(value<<fractionBits))
		}
		return data
	}
}
