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

	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/model/bundle"
)

const (
	// Kept is the number of newest bundles that are kept, and of activations that can be undone.
	Kept = 20
	// The index and the bundles are in this folder of the state folder.
	folder, indexFile = "bundles", "history.json"
	bundleExtension   = ".bundle"
)

// The errors for a request that cannot be met.
var (
	ErrNotFound = refusal.NotFound.Errorf("there is no such bundle")
	ErrAtBase   = refusal.Conflict.Errorf("no bundle has been activated, so there is nothing to roll back")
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

// index is the content of the index file.
type index struct {
	// Over is the id of the base on which the stack was begun, or "" for the built-in one.
	Over string `json:"over"`
	// Stack has the active bundle last. It is stored before the records, so that it can still be read from a truncated file.
	Stack []string `json:"stack"`
	// Records are newest first.
	Records []Record `json:"records"`
}

// Summary is the store at one moment.
type Summary struct {
	// Active and Base are bundles' ids, and Previous is the one that a roll-back would activate.
	Active     string   `json:"active"`
	Previous   string   `json:"previous,omitempty"`
	Base       string   `json:"base"`
	BaseLabels []string `json:"base_labels"`
	BuiltIn    bool     `json:"base_built_in"`
	Trained    []Record `json:"trained"`
}

// Store is the trained bundles in a state folder, and their activations. It is safe for concurrent use.
type Store struct {
	dir string
	log *slog.Logger

	mu           sync.Mutex
	index        index
	base, active *bundle.Bundle
	badIndex     bool   // whether the index on disk could not be read
	over         string // the value of index.Over that stands for the present base
}

// Base is the bundle that a run was given, which activations replace.
type Base struct {
	*bundle.Bundle
	Origin Origin
}

// Origin says where a base comes from.
type Origin int

// The origins.
const (
	Named   Origin = iota // the command line or the config
	BuiltIn               // the starter bundle
	Fleet                 // the fleet
)

// Rebase sets the base. An activation applies only while the base is the one under which it was made. So
// naming another bundle or joining a fleet overrides it, and a new release of the starter bundle does not.
func (s *Store) Rebase(base Base) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.rebase(base); err != nil {
		s.log.Error("the activated bundle cannot be used, so the one before it is", "error", err)
	}
}

// rebase skips activated bundles that cannot be loaded, and returns their errors.
func (s *Store) rebase(base Base) (unusable error) {
	s.base, s.active, s.over = base.Bundle, base.Bundle, [...]string{Named: base.ID, BuiltIn: "", Fleet: "fleet"}[base.Origin]
	for _, id := range slices.Backward(s.stack()) {
		b, err := s.read(id)
		if err == nil {
			s.active = b
			break
		}
		unusable = errors.Join(unusable, err)
		s.index.Stack = s.index.Stack[:len(s.index.Stack)-1]
	}
	return unusable
}

func (s *Store) stack() []string {
	if s.index.Over != s.over {
		return nil
	}
	return slices.Clone(s.index.Stack)
}

// Active returns the bundle in use, and the videos that it is known to have been trained on.
func (s *Store) Active() (*bundle.Bundle, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.find(s.active.ID); i >= 0 {
		return s.active, s.index.Records[i].Videos
	}
	return s.active, nil
}

// Summary returns the store's present state, without each record's list of videos.
func (s *Store) Summary() Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary := Summary{Active: s.active.ID, Base: s.base.ID, BaseLabels: s.base.Labels, BuiltIn: s.over == "", Trained: []Record{}}
	if below := append([]string{s.base.ID}, s.stack()...); len(below) > 1 {
		summary.Previous = below[len(below)-2]
	}
	for _, r := range s.index.Records {
		r.Videos = nil
		summary.Trained = append(summary.Trained, r)
	}
	return summary
}

// Add keeps a new bundle, without activating it, and returns its id.
func (s *Store) Add(o teach.Outcome) (string, error) {
	b, err := bundle.Decode(o.Bundle)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	file, report := s.files(b.ID)
	if err := errors.Join(statefile.Write(file, bytes.NewReader(o.Bundle)), statefile.Write(report, bytes.NewReader(o.Report))); err != nil {
		return "", err
	}
	next := s.index
	next.Records = []Record{{b.ID, time.Now(), b.Labels, o.Comparison, o.Notes, o.Videos}}
	var dropped []string
	for _, r := range s.index.Records {
		switch {
		case r.ID == b.ID:
		case len(next.Records) < Kept || slices.Contains(next.Stack, r.ID):
			next.Records = append(next.Records, r)
		default:
			file, report := s.files(r.ID)
			dropped = append(dropped, file, report)
		}
	}
	if err := s.save(next); err != nil {
		return "", err
	}
	for _, path := range dropped {
		_ = os.Remove(path) // nothing names it any more
	}
	return b.ID, nil
}

// Activate makes a trained bundle, or the base, the active one.
func (s *Store) Activate(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id == s.active.ID {
		return nil
	}
	stack := append(s.stack(), id)
	return s.restack(stack[max(0, len(stack)-Kept):])
}

// RollBack undoes the last activation.
func (s *Store) RollBack() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stack := s.stack()
	if len(stack) == 0 {
		return ErrAtBase
	}
	return s.restack(stack[:len(stack)-1])
}

// Read returns a trained bundle, or the base.
func (s *Store) Read(id string) (*bundle.Bundle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read(id)
}

// Files returns the paths of a trained bundle and its report.
func (s *Store) Files(id string) (file, report string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.find(id) < 0 {
		return "", "", ErrNotFound
	}
	file, report = s.files(id)
	return file, report, nil
}

func (s *Store) restack(stack []string) (err error) {
	active := s.base
	if len(stack) > 0 {
		if active, err = s.read(stack[len(stack)-1]); err != nil {
			return err
		}
	}
	if err := s.save(index{s.over, stack, s.index.Records}); err != nil {
		return err
	}
	s.active = active
	return nil
}

func (s *Store) read(id string) (*bundle.Bundle, error) {
	trained := s.find(id) >= 0
	// The starter bundle's id changes with the release, and with whether the pose network is there.
	if id == s.base.ID || !trained && s.over == "" && slices.Contains(s.stack(), id) {
		return s.base, nil
	} else if !trained {
		return nil, ErrNotFound
	}
	file, _ := s.files(id)
	return bundle.Load(file)
}

func (s *Store) find(id string) int {
	return slices.IndexFunc(s.index.Records, func(r Record) bool { return r.ID == id })
}

func (s *Store) files(id string) (file, report string) {
	return filepath.Join(s.dir, id+bundleExtension), filepath.Join(s.dir, id+".html")
}

func (s *Store) save(next index) error {
	data, err := json.MarshalIndent(next, "", "\t")
	if err != nil {
		return err
	}
	write := statefile.Write
	if s.badIndex {
		write = statefile.Replace
	}
	if err = write(filepath.Join(s.dir, indexFile), bytes.NewReader(data)); err == nil {
		s.index, s.badIndex = next, false
	}
	return err
}
