package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// A node saves its assignments in this subfolder of its state folder: one file for the list of
// cameras, and one for each bundle.
const (
	savedFolder  = "fleet"
	savedList    = "cameras.json"
	bundleSuffix = ".bundle"
)

// savedAssignment is an assignment on disk, encrypted as it is in NATS. Its Bundle is always set.
type savedAssignment struct {
	listedCamera
	Epoch   uint64 `json:"epoch"`
	Session string `json:"term"`
}

func (n *Node) savedPath(name string) string {
	return filepath.Join(n.options.StateDir, savedFolder, name)
}

// persistAssignments resumes the previous run's cameras if the node cannot join promptly. It then
// saves each change of the assignments until ctx ends.
func (n *Node) persistAssignments(ctx context.Context) {
	if n.options.StateDir == "" || n.options.WhenCutOff == Stop {
		n.discardAssignments()
		return
	}
	for began := time.Now(); !n.Stats().Joined; wait.Sleep(ctx, tick) {
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= link.ReplyTimeout {
			if err := n.resumeAssignments(); err != nil {
				n.log.Error("cannot read the cameras that this node had, so it watches none until it has joined", "folder", n.savedPath(""), "error", err)
			}
			break
		}
	}
	var saved int
	n.repeat(ctx, "save this node's cameras for a start without NATS", func() error {
		n.mu.Lock()
		assignmentChanges := n.assignmentChanges
		if assignmentChanges == saved || n.session.number == 1 && n.session.revision == 0 {
			n.mu.Unlock()
			return nil
		}
		assignments := maps.Clone(n.assignments)
		n.mu.Unlock()
		if ctx.Err() != nil {
			return ctx.Err() // shutdown may already have cleared the assignments
		}
		if err := n.saveAssignments(assignments); err != nil {
			wait.Sleep(ctx, reloadInterval)
			return err
		}
		saved = assignmentChanges
		return nil
	})
}

// resumeAssignments restarts the saved cameras under their old leases, which count as lapsed.
func (n *Node) resumeAssignments() error {
	assignments, err := n.loadAssignments()
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(assignments) > 0 && n.session.revision == 0 {
		n.log.Warn("this node has not joined its fleet yet, so it goes back to the cameras that it had", "cameras", len(assignments))
		n.resumed = assignments
	}
	return err
}

func (n *Node) loadAssignments() (map[string]assignment, error) {
	data, err := os.ReadFile(n.savedPath(savedList))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []savedAssignment
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil {
		return nil, err
	}
	assignments, bundles := map[string]assignment{}, map[string]*bundle.Bundle{}
	for _, saved := range list {
		c, err := n.seal.open(saved.listedCamera)
		if err == nil && bundles[saved.Bundle] == nil {
			bundles[saved.Bundle], err = bundle.Load(n.savedPath(saved.Bundle + bundleSuffix))
		}
		if err != nil {
			return nil, err
		}
		c.Bundle = bundles[saved.Bundle]
		assignments[c.Name] = assignment{c, saved.Epoch, saved.Session}
	}
	return assignments, nil
}

// saveAssignments writes the bundles first, then the list that refers to them, and then deletes all
// other files.
func (n *Node) saveAssignments(assignments map[string]assignment) error {
	if err := os.MkdirAll(n.savedPath(""), 0o700); err != nil {
		return err
	}
	list, named := []savedAssignment{}, map[string]bool{savedList: true}
	for _, p := range assignments {
		file := p.Bundle.ID + bundleSuffix
		l, err := n.seal.lock(p.Camera, p.Bundle.ID)
		if err == nil && !named[file] {
			err = saveBundle(n.savedPath(file), p.Bundle)
		}
		if err != nil {
			return err
		}
		list, named[file] = append(list, savedAssignment{l, p.epoch, p.session}), true
	}
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(n.savedPath(savedList), data, 0o600); err != nil {
		return err
	}
	files, err := os.ReadDir(n.savedPath(""))
	for _, file := range files {
		if !named[file.Name()] {
			err = errors.Join(err, os.Remove(n.savedPath(file.Name())))
		}
	}
	return err
}

// saveBundle writes a bundle, unless the file already holds a valid one.
func saveBundle(path string, b *bundle.Bundle) error {
	if _, err := bundle.Load(path); err == nil {
		return nil
	}
	return new(*b).Save(path) // Save sets the id, and b is in use
}

// discardAssignments deletes the saved cameras.
func (n *Node) discardAssignments() {
	if n.options.StateDir == "" {
		return
	}
	if err := os.RemoveAll(n.savedPath("")); err != nil {
		n.log.Warn("cannot delete the cameras that this node had", "error", err)
	}
}
