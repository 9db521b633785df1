package pose

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// supported says whether the programs link XNNPACK.
const supported = goruntime.GOOS == "linux"

// pool lends networks to the callers of Find. It has as many as were ever in use at once.
type pool struct {
	mu   sync.Mutex
	idle []*Network
	used bool
}

var shared pool

// ErrUnknownNetwork means that a bundle needs another network than [feature.PoseNetwork].
var ErrUnknownNetwork = errors.New("it needs a pose network that this release does not know")

// Known returns [ErrUnknownNetwork] unless this release has the network that the settings name, or they name none.
func Known(s feature.Settings) error {
	if s.Network != "" && s.Network != feature.PoseNetwork {
		return fmt.Errorf("%w, with SHA-256 %.64q: upgrade Kinetrace, or train the bundle again", ErrUnknownNetwork, s.Network)
	}
	return nil
}

// Prepare makes sure that [For] succeeds with these settings, in this process and in its
// children. It downloads the network's file if they need it and it is missing. A command calls it
// before it reads any video, and gives cli.Download as the report.
//
// Unless ctx has ended, an error says in full why posture cannot be had, and what to do.
// A caller that can do without posture clears Network, shows the error, and goes on.
func Prepare(ctx context.Context, s feature.Settings, report modelfile.Report) error {
	if s.Network == feature.PoseNetwork && supported {
		if _, err := modelfile.Ensure(ctx, report); err != nil {
			return err
		}
	}
	_, err := For(s)
	return err
}

// For returns the finder that these settings need, or nil if they use no posture. It downloads
// nothing. All of a process's finders share their networks, and are safe for concurrent use.
func For(s feature.Settings) (vision.PoseFinder, error) {
	if err := Known(s); err != nil || s.Network == "" {
		return nil, err
	}
	shared.mu.Lock()
	used := shared.used
	shared.mu.Unlock()
	if !used {
		n, err := shared.take()
		if err != nil {
			return nil, err
		}
		shared.give(n)
	}
	return &shared, nil
}

func (p *pool) take() (*Network, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		n := p.idle[last]
		p.idle = p.idle[:last]
		return n, nil
	}
	_, file, err := modelfile.Read()
	if err != nil && supported { // elsewhere the file would not help, which Load says
		return nil, err
	}
	return Load(file)
}

func (p *pool) give(n *Network) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle, p.used = append(p.idle, n), true
}

// Find implements [vision.PoseFinder].
func (p *pool) Find(picture *vision.Picture, r vision.Region) (feature.Pose, error) {
	n, err := p.take()
	if err != nil {
		return feature.Pose{}, err
	}
	defer p.give(n)
	return n.Find(picture, r)
}
