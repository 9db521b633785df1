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

// A node keeps its cameras in this folder of its state folder: their list in one
// file, and each of their bundles in another.
const (
	savedFolder  = "fleet"
	savedList    = "cameras.json"
	bundleSuffix = ".bundle"
)

// savedPost is a post on disk, sealed as it is in NATS. It always names its bundle.
type savedPost struct {
	listing
	Epoch uint64 `json:"epoch"`
	Term  string `json:"term"`
}

func (n *Node) savedPath(name string) string {
	return filepath.Join(n.options.StateDir, savedFolder, name)
}

// keepPosts resumes the cameras of the last run if the node cannot join soon, and
// then saves each change of them until ctx ends.
func (n *Node) keepPosts(ctx context.Context) {
	if n.options.StateDir == "" || n.options.WhenCutOff == Stop {
		n.discardPosts()
		return
	}
	for began := time.Now(); !n.Stats().Joined; wait.Sleep(ctx, tick) {
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= link.ReplyTimeout {
			if err := n.resumePosts(); err != nil {
				n.log.Error("cannot read the cameras that this node had, so it watches none until it has joined", "folder", n.savedPath(""), "error", err)
			}
			break
		}
	}
	var saved int
	n.repeat(ctx, "save this node's cameras for a start without NATS", func() error {
		n.mu.Lock()
		postings := n.postings
		if postings == saved || n.term.number == 1 && n.term.revision == 0 {
			n.mu.Unlock()
			return nil
		}
		posts := maps.Clone(n.posts)
		n.mu.Unlock()
		if ctx.Err() != nil {
			return ctx.Err() // the cameras may have been stopped for the exit
		}
		if err := n.savePosts(posts); err != nil {
			wait.Sleep(ctx, reloadInterval)
			return err
		}
		saved = postings
		return nil
	})
}

// resumePosts watches the saved cameras under their old leases, which count as lapsed.
func (n *Node) resumePosts() error {
	posts, err := n.loadPosts()
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(posts) > 0 && n.term.revision == 0 {
		n.log.Warn("this node has not joined its fleet yet, so it goes back to the cameras that it had", "cameras", len(posts))
		n.resumed = posts
	}
	return err
}

func (n *Node) loadPosts() (map[string]post, error) {
	data, err := os.ReadFile(n.savedPath(savedList))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []savedPost
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil {
		return nil, err
	}
	posts, bundles := map[string]post{}, map[string]*bundle.Bundle{}
	for _, saved := range list {
		c, err := n.seal.open(saved.listing)
		if err == nil && bundles[saved.Bundle] == nil {
			bundles[saved.Bundle], err = bundle.Load(n.savedPath(saved.Bundle + bundleSuffix))
		}
		if err != nil {
			return nil, err
		}
		c.Bundle = bundles[saved.Bundle]
		posts[c.Name] = post{c, saved.Epoch, saved.Term}
	}
	return posts, nil
}

// savePosts writes the bundles before the list that names them, and then deletes the rest.
func (n *Node) savePosts(posts map[string]post) error {
	if err := os.MkdirAll(n.savedPath(""), 0o700); err != nil {
		return err
	}
	list, named := []savedPost{}, map[string]bool{savedList: true}
	for _, p := range posts {
		file := p.Bundle.ID + bundleSuffix
		l, err := n.seal.lock(p.Camera, p.Bundle.ID)
		if err == nil && !named[file] {
			err = saveBundle(n.savedPath(file), p.Bundle)
		}
		if err != nil {
			return err
		}
		list, named[file] = append(list, savedPost{l, p.epoch, p.term}), true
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

// saveBundle leaves a file alone that is sound.
func saveBundle(path string, b *bundle.Bundle) error {
	if _, err := bundle.Load(path); err == nil {
		return nil
	}
	return new(*b).Save(path) // Save sets the id, and b is in use
}

// discardPosts deletes the saved cameras.
func (n *Node) discardPosts() {
	if n.options.StateDir == "" {
		return
	}
	if err := os.RemoveAll(n.savedPath("")); err != nil {
		n.log.Warn("cannot delete the cameras that this node had", "error", err)
	}
}
