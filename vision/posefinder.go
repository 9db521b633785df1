package vision

import "github.com/kinetrace/kinetrace/feature"

// PoseFinder finds the keypoints of the person nearest to the middle of a region. Package
// pose has the implementation, which needs cgo.
type PoseFinder interface {
	Find(p *Picture, r Region) (feature.Pose, error)
}
