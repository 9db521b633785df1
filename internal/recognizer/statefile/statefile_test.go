package statefile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestACutObjectGivesItsWholeFields(t *testing.T) {
	type object struct {
		Name  string
		Count int
		Pair  [2]int
	}
	const text = `{"Name": "a, b", "Count": 1234, "Pair": [5, 6]}`
	path := filepath.Join(t.TempDir(), "object.json")
	for size := range len(text) {
		natstest.Must(t, os.WriteFile(path, []byte(text[:size]), 0o600))
		var want object
		if strings.Contains(text[:size], `b",`) {
			want.Name = "a, b"
		}
		if strings.Contains(text[:size], "1234,") {
			want.Count = 1234
		}
		if got, err := ReadJSON[object](path); got != want || !errors.Is(err, ErrDamaged) {
			t.Errorf("%s gives %+v and %v", text[:size], got, err)
		}
	}
}

func TestWhatIsSetAsideIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "folder", "file")
	for _, content := range []string{"first", "second", "third"} {
		natstest.Must(t, Replace(path, strings.NewReader(content)))
	}
	for suffix, want := range map[string]string{".damaged": "first", ".damaged-2": "second", "": "third"} {
		if got, err := Read(path + suffix); string(got) != want {
			t.Errorf("file%s has %q and %v", suffix, got, err)
		}
	}
}
