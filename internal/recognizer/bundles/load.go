package bundles

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// Open reads the trained bundles and their activations in a state folder. It sets damaged files aside, and logs
// what was lost with them. [Store.Rebase] must come next.
func Open(stateDir string, log *slog.Logger) *Store {
	s := &Store{dir: filepath.Join(stateDir, folder), log: log}
	statefile.OpenFolder(log, s.dir)
	unread := s.loadIndex()
	if unread != nil {
		log.Error("the history of bundles cannot be read whole, so it is set aside; check on the web page that the right bundle is active",
			"lost", "scores, and perhaps activations", "activations_kept", len(s.index.Stack), "error", unread)
	}
	var gone []string
	for _, r := range s.index.Records {
		if !s.check(r.ID) {
			gone = append(gone, r.ID)
		}
	}
	s.index.Records = slices.DeleteFunc(s.index.Records, func(r Record) bool { return slices.Contains(gone, r.ID) })
	s.index.Stack = slices.DeleteFunc(s.index.Stack, func(id string) bool { return slices.Contains(gone, id) })
	if unread != nil || len(gone) > 0 {
		if err := s.save(s.index); err != nil {
			log.Warn("the mended history of bundles cannot be saved yet", "error", err)
		}
	}
	return s
}

// Peek returns the bundle that a run on a state folder would have active, which is
// the base itself unless another was activated over it. It writes nothing, so the
// folder may be missing or in use. The bundle is never nil: an error names the files
// that cannot be read, which a run would pass over in the same way.
func Peek(stateDir string, base Base) (*bundle.Bundle, error) {
	s := &Store{dir: filepath.Join(stateDir, folder)}
	err := errors.Join(s.loadIndex(), s.rebase(base))
	return s.active, err
}

// loadIndex reads as much of the index as it can, and makes a record for each bundle that it lacks.
func (s *Store) loadIndex() (err error) {
	if s.index, err = statefile.ReadJSON[index](filepath.Join(s.dir, indexFile)); statefile.Missing(err) {
		err = nil
	}
	s.badIndex = err != nil
	entries, _ := os.ReadDir(s.dir) // if the folder cannot be listed, the index alone is used
	for _, entry := range entries {
		id, isBundle := strings.CutSuffix(entry.Name(), bundleExtension)
		info, err := entry.Info()
		if !isBundle || err != nil || s.find(id) >= 0 {
			continue
		}
		if b, err := bundle.Load(filepath.Join(s.dir, entry.Name())); err == nil && b.ID == id {
			s.index.Records = append(s.index.Records, Record{ID: id, Trained: info.ModTime(), Labels: b.Labels, Notes: []string{"its scores were lost with the file " + indexFile}})
		}
	}
	slices.SortStableFunc(s.index.Records, func(a, b Record) int { return b.Trained.Compare(a.Trained) })
	return err
}

// check sets aside a bundle's file and its report if they are damaged, and reports
// whether the bundle is still there. A bundle that cannot be read for another reason, or is from a newer release, stays.
func (s *Store) check(id string) bool {
	file, report := s.files(id)
	html, err := statefile.Read(report)
	if err == nil && (!bytes.HasSuffix(bytes.TrimSpace(html), []byte("</html>")) || bytes.Contains(html, []byte{0})) {
		err = statefile.Damaged(report, "it is not a whole HTML page")
	}
	if errors.Is(err, statefile.ErrDamaged) {
		statefile.Discard(s.log, report, "the report of bundle "+id, err)
	}
	data, err := statefile.Read(file)
	if err == nil {
		if _, err = bundle.Decode(data); err != nil && !errors.Is(err, bundle.ErrNewer) {
			err = statefile.Damaged(file, err.Error())
		}
	}
	switch {
	case errors.Is(err, statefile.ErrDamaged):
		statefile.Discard(s.log, file, "bundle "+id+" and its activations; train again", err)
	case statefile.Missing(err):
		s.log.Error("a trained bundle is gone, and so are its activations", "bundle", id, "error", err)
	default:
		return true
	}
	return false
}
