package pose

import (
	"sync"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// pool lends networks to the callers of Find. It has as many as were ever in use at once.
type pool struct {
	mu   sync.Mutex
	idle []*Network
	used bool
}

var shared pool

// For returns the finder that these settings need, or nil if they use no posture. All of a
// process's finders share their networks, and are safe for concurrent use.
func For(s feature.Settings) (vision.PoseFinder, error) {
	if s.Network == "" {
		return nil, nil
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
	file, err := modelfile.Read()
	if err != nil {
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
