package featurecache

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// progressMeter combines the progress of several videos, weighted by their file sizes.
type progressMeter struct {
	// largestFirst is the order in which to decode the videos, so that no long one is left running
	// alone at the end.
	largestFirst []int
	sizes        []float64
	total        float64
	progress     Progress

	mu     sync.Mutex
	shares []float64
	done   float64
}

func newProgressMeter(videos []dataset.Video, progress Progress) *progressMeter {
	m := &progressMeter{progress: progress, shares: make([]float64, len(videos))}
	for i, video := range videos {
		size := 1.0
		if info, err := os.Stat(video.Path); err == nil {
			size += float64(info.Size())
		}
		m.largestFirst, m.sizes, m.total = append(m.largestFirst, i), append(m.sizes, size), m.total+size
	}
	slices.SortStableFunc(m.largestFirst, func(a, b int) int { return cmp.Compare(m.sizes[b], m.sizes[a]) })
	return m
}

func (m *progressMeter) update(video int, share float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done, m.shares[video] = m.done+(share-m.shares[video])*m.sizes[video], share
	m.progress(m.done / m.total)
}
