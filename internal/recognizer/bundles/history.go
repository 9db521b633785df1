// Package bundles keeps the bundles that were trained on the web page, and which
// of them is active. Activations form a stack on top of the base, which is the
// bundle that the run was given. Every file is replaced whole, and a bundle is on
// disk before anything names it.
package bundles

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/model/bundle"
)

const (
	// Kept is the number of newest bundles that are kept, and of activations that can be undone.
	Kept = 20
	// The index and the bundles are in this folder of the state folder.
	folder, index   = "bundles", "history.json"
	bundleExtension = ".bundle"
)

// The errors for a request that cannot be met.
var (
	ErrNotFound = errors.New("there is no such bundle")
	ErrAtBase   = errors.New("no bundle has been activated, so there is nothing to roll back")
)

// Record describes a trained bundle.
type Record struct {
	ID         string           `json:"id"`
	Trained    time.Time        `json:"trained"`
	Labels     []string         `json:"labels"`
	Comparison teach.Comparison `json:"comparison"`
	Notes      []string         `json:"notes"`
	// Videos names the examples' files that it was trained on.
	Videos []string `json:"videos,omitempty"`
}

// ledger is the content of the index.
type ledger struct {
	// Over is the id of the base on which the stack was begun, or "" for the built-in one.
	Over string `json:"over"`
	// Stack has the active bundle last. It comes before the records, to outlast a cut.
	Stack []string `json:"stack"`
	// Records are newest first.
	Records []Record `json:"records"`
}

// Summary is the history at one moment.
type Summary struct {
	// Active and Base are bundles' ids, and Previous is the one that a roll-back would activate.
	Active     string   `json:"active"`
	Previous   string   `json:"previous,omitempty"`
	Base       string   `json:"base"`
	BaseLabels []string `json:"base_labels"`
	BuiltIn    bool     `json:"base_built_in"`
	Trained    []Record `json:"trained"`
}

// History is safe for concurrent use.
type History struct {
	dir string
	log *slog.Logger

	mu           sync.Mutex
	ledger       ledger
	base, active *bundle.Bundle
	badIndex     bool   // whether the index on disk could not be read
	over         string // what the ledger calls the base
}

// Origin says where a base comes from.
type Origin int

// The origins.
const (
	Named   Origin = iota // the command line or the config
	BuiltIn               // the starter bundle
	Fleet                 // the fleet's orders
)

// Rebase sets the base. Activations count only over the base that they were made
// on, so naming another bundle or joining a fleet overrides them. An upgrade of
// the built-in one does not.
func (h *History) Rebase(base *bundle.Bundle, origin Origin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.rebase(base, origin); err != nil {
		h.log.Error("the activated bundle cannot be used, so the one before it is", "error", err)
	}
}

// rebase returns the errors of the activated bundles that it passes over.
func (h *History) rebase(base *bundle.Bundle, origin Origin) (unusable error) {
	h.base, h.active, h.over = base, base, [...]string{Named: base.ID, BuiltIn: "", Fleet: "fleet"}[origin]
	for _, id := range slices.Backward(h.stack()) {
		b, err := h.read(id)
		if err == nil {
			h.active = b
			break
		}
		unusable = errors.Join(unusable, err)
		h.ledger.Stack = h.ledger.Stack[:len(h.ledger.Stack)-1]
	}
	return unusable
}

func (h *History) stack() []string {
	if h.ledger.Over != h.over {
		return nil
	}
	return slices.Clone(h.ledger.Stack)
}

// Active returns the bundle in use, and the videos that it is known to have been trained on.
func (h *History) Active() (*bundle.Bundle, []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := h.find(h.active.ID); i >= 0 {
		return h.active, h.ledger.Records[i].Videos
	}
	return h.active, nil
}

// Summary leaves out the records' videos.
func (h *History) Summary() Summary {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := Summary{Active: h.active.ID, Base: h.base.ID, BaseLabels: h.base.Labels, BuiltIn: h.over == "", Trained: []Record{}}
	if below := append([]string{h.base.ID}, h.stack()...); len(below) > 1 {
		s.Previous = below[len(below)-2]
	}
	for _, r := range h.ledger.Records {
		r.Videos = nil
		s.Trained = append(s.Trained, r)
	}
	return s
}

// Add keeps a new bundle, without activating it, and returns its id.
func (h *History) Add(o teach.Outcome) (string, error) {
	b, err := bundle.Decode(o.Bundle)
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	file, report := h.files(b.ID)
	if err := errors.Join(statefile.Write(file, bytes.NewReader(o.Bundle)), statefile.Write(report, bytes.NewReader(o.Report))); err != nil {
		return "", err
	}
	next := h.ledger
	next.Records = []Record{{b.ID, time.Now(), b.Labels, o.Comparison, o.Notes, o.Videos}}
	var dropped []string
	for _, r := range h.ledger.Records {
		switch {
		case r.ID == b.ID:
		case len(next.Records) < Kept || slices.Contains(next.Stack, r.ID):
			next.Records = append(next.Records, r)
		default:
			file, report := h.files(r.ID)
			dropped = append(dropped, file, report)
		}
	}
	if err := h.save(next); err != nil {
		return "", err
	}
	for _, path := range dropped {
		_ = os.Remove(path) // nothing names it any more
	}
	return b.ID, nil
}

// Activate makes a trained bundle, or the base, the active one.
func (h *History) Activate(id string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if id == h.active.ID {
		return nil
	}
	stack := append(h.stack(), id)
	return h.restack(stack[max(0, len(stack)-Kept):])
}

// RollBack undoes the last activation.
func (h *History) RollBack() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	stack := h.stack()
	if len(stack) == 0 {
		return ErrAtBase
	}
	return h.restack(stack[:len(stack)-1])
}

// Files returns the paths of a trained bundle and its report.
func (h *History) Files(id string) (file, report string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.find(id) < 0 {
		return "", "", ErrNotFound
	}
	file, report = h.files(id)
	return file, report, nil
}

func (h *History) restack(stack []string) (err error) {
	active := h.base
	if len(stack) > 0 {
		if active, err = h.read(stack[len(stack)-1]); err != nil {
			return err
		}
	}
	if err := h.save(ledger{h.over, stack, h.ledger.Records}); err != nil {
		return err
	}
	h.active = active
	return nil
}

func (h *History) read(id string) (*bundle.Bundle, error) {
	if id == h.base.ID {
		return h.base, nil
	} else if h.find(id) < 0 {
		return nil, ErrNotFound
	}
	file, _ := h.files(id)
	return bundle.Load(file)
}

func (h *History) find(id string) int {
	return slices.IndexFunc(h.ledger.Records, func(r Record) bool { return r.ID == id })
}

func (h *History) files(id string) (file, report string) {
	return filepath.Join(h.dir, id+bundleExtension), filepath.Join(h.dir, id+".html")
}

func (h *History) save(next ledger) error {
	data, err := json.MarshalIndent(next, "", "\t")
	if err != nil {
		return err
	}
	write := statefile.Write
	if h.badIndex {
		write = statefile.Replace
	}
	if err = write(filepath.Join(h.dir, index), bytes.NewReader(data)); err == nil {
		h.ledger, h.badIndex = next, false
	}
	return err
}
