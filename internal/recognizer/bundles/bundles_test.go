package bundles

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// activate adds the stored test bundles to a history over the starter, and activates each in turn.
func activate(t *testing.T, dir string) (base *bundle.Bundle, ids []string) {
	base, err := starter.Bundle()
	natstest.Must(t, err)
	s := Open(dir, slog.New(slog.DiscardHandler))
	s.Rebase(Base{base, BuiltIn})
	paths, err := filepath.Glob("../../starter/testdata/format1-*.bundle")
	natstest.Must(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		natstest.Must(t, err)
		id, err := s.Add(teach.Outcome{Bundle: data, Report: []byte("<!doctype html></html>")})
		natstest.Must(t, err)
		natstest.Must(t, s.Activate(id))
		ids = append(ids, id)
	}
	return base, ids
}

func TestPeekTellsWhatARunWouldActivate(t *testing.T) {
	dir := t.TempDir()
	base, ids := activate(t, dir)
	last := ids[len(ids)-1]
	for origin, want := range map[Origin]string{BuiltIn: last, Named: base.ID, Fleet: base.ID} {
		if b, err := Peek(dir, Base{base, origin}); err != nil || b.ID != want {
			t.Errorf("origin %d gives %s and %v, want %s", origin, b.ID, err, want)
		}
	}
	damaged := filepath.Join(dir, folder, last+".bundle")
	natstest.Must(t, os.Truncate(damaged, 100))
	if b, err := Peek(dir, Base{base, BuiltIn}); err == nil || b.ID != ids[len(ids)-2] {
		t.Errorf("with the active bundle damaged, it gives %s and %v", b.ID, err)
	}
	_, err := os.Stat(damaged)
	natstest.Must(t, err)

	missing := filepath.Join(dir, "missing")
	if b, err := Peek(missing, Base{base, BuiltIn}); err != nil || b != base {
		t.Errorf("without a state folder, it gives %s and %v", b.ID, err)
	}
	if _, err := os.Stat(missing); err == nil {
		t.Error("it made the folder")
	}
}

func TestACutIndexKeepsTheActivationsAndTheBundles(t *testing.T) {
	dir := t.TempDir()
	base, ids := activate(t, dir)
	natstest.Must(t, os.Truncate(filepath.Join(dir, folder, indexFile), 200))
	if b, err := Peek(dir, Base{base, BuiltIn}); err == nil || b.ID != ids[len(ids)-1] {
		t.Errorf("Peek gives %s and %v", b.ID, err)
	}
	for range 2 { // the second time reads what the first has mended
		s := Open(dir, slog.New(slog.DiscardHandler))
		s.Rebase(Base{base, BuiltIn})
		if s := s.Summary(); s.Active != ids[len(ids)-1] || s.Previous != ids[len(ids)-2] || len(s.Trained) != len(ids) {
			t.Errorf("of %q, the history has %+v", ids, s)
		}
	}
}

func TestAnActivatedStarterStaysActiveWhenItsIDChanges(t *testing.T) {
	dir := t.TempDir()
	base, _ := activate(t, dir)
	s := Open(dir, slog.New(slog.DiscardHandler))
	s.Rebase(Base{base, BuiltIn})
	natstest.Must(t, s.Activate(base.ID))
	other := new(*base)
	other.ID = "another"
	if active, err := Peek(dir, Base{other, BuiltIn}); active != other || err != nil {
		t.Errorf("bundle %s is active: %v", active.ID, err)
	}
}
