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

// Open reads the history in a state folder. It sets damaged files aside, and logs
// what was lost with them. [History.Rebase] must come next.
func Open(stateDir string, log *slog.Logger) *History {
	h := &History{dir: filepath.Join(stateDir, folder), log: log}
	statefile.OpenFolder(log, h.dir)
	unread := h.loadIndex()
	if unread != nil {
		log.Error("the history of bundles cannot be read whole, so it is set aside; check on the web page that the right bundle is active",
			"lost", "scores, and perhaps activations", "activations_kept", len(h.ledger.Stack), "error", unread)
	}
	var gone []string
	for _, r := range h.ledger.Records {
		if !h.check(r.ID) {
			gone = append(gone, r.ID)
		}
	}
	h.ledger.Records = slices.DeleteFunc(h.ledger.Records, func(r Record) bool { return slices.Contains(gone, r.ID) })
	h.ledger.Stack = slices.DeleteFunc(h.ledger.Stack, func(id string) bool { return slices.Contains(gone, id) })
	if unread != nil || len(gone) > 0 {
		if err := h.save(h.ledger); err != nil {
			log.Warn("the mended history of bundles cannot be saved yet", "error", err)
		}
	}
	return h
}

// Peek returns the bundle that a run on a state folder would have active, which is
// the base itself unless another was activated over it. It writes nothing, so the
// folder may be missing or in use. The bundle is never nil: an error names the files
// that cannot be read, which a run would pass over in the same way.
func Peek(stateDir string, base *bundle.Bundle, origin Origin) (*bundle.Bundle, error) {
	h := &History{dir: filepath.Join(stateDir, folder)}
	err := errors.Join(h.loadIndex(), h.rebase(base, origin))
	return h.active, err
}

// loadIndex reads as much of the index as it can, and makes a record for each bundle that it lacks.
func (h *History) loadIndex() (err error) {
	if h.ledger, err = statefile.ReadJSON[ledger](filepath.Join(h.dir, index)); statefile.Missing(err) {
		err = nil
	}
	h.badIndex = err != nil
	entries, _ := os.ReadDir(h.dir) // without them, the index is all that is known
	for _, entry := range entries {
		id, isBundle := strings.CutSuffix(entry.Name(), bundleExtension)
		info, err := entry.Info()
		if !isBundle || err != nil || h.find(id) >= 0 {
			continue
		}
		if b, err := bundle.Load(filepath.Join(h.dir, entry.Name())); err == nil && b.ID == id {
			h.ledger.Records = append(h.ledger.Records, Record{ID: id, Trained: info.ModTime(), Labels: b.Labels, Notes: []string{"its scores were lost with the file " + index}})
		}
	}
	slices.SortStableFunc(h.ledger.Records, func(a, b Record) int { return b.Trained.Compare(a.Trained) })
	return err
}

// check sets aside a bundle's file and its report if they are damaged, and reports
// whether the bundle is still there. One that cannot be read, or is of a newer release, is.
func (h *History) check(id string) bool {
	file, report := h.files(id)
	html, err := statefile.Read(report)
	if err == nil && (!bytes.HasSuffix(bytes.TrimSpace(html), []byte("</html>")) || bytes.Contains(html, []byte{0})) {
		err = statefile.Damaged(report, "it is not a whole HTML page")
	}
	if errors.Is(err, statefile.ErrDamaged) {
		statefile.Discard(h.log, report, "the report of bundle "+id, err)
	}
	data, err := statefile.Read(file)
	if err == nil {
		if _, err = bundle.Decode(data); err != nil && !errors.Is(err, bundle.ErrNewer) {
			err = statefile.Damaged(file, err.Error())
		}
	}
	switch {
	case errors.Is(err, statefile.ErrDamaged):
		statefile.Discard(h.log, file, "bundle "+id+" and its activations; train again", err)
	case statefile.Missing(err):
		h.log.Error("a trained bundle is gone, and so are its activations", "bundle", id, "error", err)
	default:
		return true
	}
	return false
}
