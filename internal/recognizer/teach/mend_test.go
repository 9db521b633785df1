package teach

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestADamagedManifestKeepsItsWholeRowsAndGainsNoLabel(t *testing.T) {
	const rows, label = 3, "waving"
	text, dir := []byte("path,label,start,end,group,box\n"), t.TempDir()
	headerBytes := len(text)
	natstest.Must(t, os.Mkdir(filepath.Join(dir, clipsFolder), 0o700))
	for i := range rows {
		name := fmt.Sprintf("clips/%016x.mp4", i)
		natstest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("\x00\x00\x00\x08moov"), 0o600))
		text = fmt.Appendf(text, "%s,%s,0,,,\n", name, label)
	}
	check := func(damaged []byte) {
		natstest.Must(t, os.WriteFile(filepath.Join(dir, manifest), damaged, 0o600))
		all, err := Open(dir, slog.New(slog.DiscardHandler)).List()
		whole := 0
		for i := range rows {
			whole += bytes.Count(damaged, fmt.Appendf(nil, "clips/%016x.mp4,%s,0,,,\n", i, label))
		}
		if err != nil || len(all) < whole {
			t.Errorf("%q gives %d examples, and %v", damaged, len(all), err)
		}
		for _, e := range all {
			if e.Label != label {
				t.Errorf("%q gives the label %q", damaged, e.Label)
			}
		}
	}
	for at := range text {
		check(text[:at])
		check(append(bytes.Clone(text[:at]), make([]byte, len(text)-at)...))
		if at%headerBytes == 0 {
			check(append(make([]byte, at), text[at:]...))
		}
	}
}
