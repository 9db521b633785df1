package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// curriculum is the moving clips of a lesson.
type curriculum struct {
	labels []string
	clips  []actortrack.Track
	// foldOf has the lesson's fold of each clip, and folds those that have any.
	foldOf, folds []int
	// fewestClips is the number of moving rows of the rarest label, background aside.
	fewestClips int
	notes       []string
}

func (l lesson) curriculum(actors bool) (*curriculum, error) {
	c := &curriculum{}
	add := func(segment int, clip actortrack.Track) {
		for _, piece := range clip.Pieces() {
			c.clips, c.foldOf, c.labels = append(c.clips, piece), append(c.foldOf, l.folds[segment]), append(c.labels, clip.Label)
		}
	}
	var still []string
	moving := map[string]int{}
	for i := range l.segments {
		segment := &l.segments[i]
		for row := range segment.Rows {
			clip := actortrack.OfRow(segment, row, actors)
			switch add(i, clip); {
			case clip.Label == dataset.Background:
			case clip.Moving() == 0:
				still = append(still, segment.Rows[row].Place)
			default:
				moving[clip.Label]++
			}
		}
		uncovered, _ := actortrack.Uncovered(segment, actors)
		for _, clip := range uncovered {
			add(i, clip)
		}
	}
	slices.Sort(c.labels)
	c.labels, c.folds = slices.Compact(c.labels), slices.Compact(slices.Sorted(slices.Values(c.foldOf)))
	for _, label := range featurecache.Labels(l.segments) {
		if label != dataset.Background && !slices.Contains(c.labels, label) {
			return nil, fmt.Errorf("label %q: %w in any of its clips (%s); check their ranges, and that each lasts a second or more",
				label, errNoMotion, dataset.Few(still))
		}
	}
	if len(c.folds) < 2 {
		return nil, fmt.Errorf("%w in all but one clip, so nothing can be validated; add clips", errNoMotion)
	}
	c.fewestClips = len(c.clips)
	for _, clips := range moving {
		c.fewestClips = min(c.fewestClips, clips)
	}
	if len(still) > 0 {
		c.notes = append(c.notes, fmt.Sprintf("nothing moves in %d clips, which teach nothing: %s", len(still), dataset.Few(still)))
	}
	return c, nil
}

// vocabularies learns from a sample that is spread evenly over the clips.
func (c *curriculum) vocabularies(ctx context.Context, s Settings) (*model.Vocabularies, error) {
	// A few slices of a clip show its variety, and keep the reading short.
	const slicesInAll = 2000
	apart := 1 + len(c.clips)/slicesInAll
	each := max(1, slicesInAll*apart/len(c.clips))
	samples := make([]model.Sample, (len(c.clips)+apart-1)/apart)
	err := model.Parallel(ctx, len(samples), func(i int) (err error) {
		clip := &c.clips[i*apart]
		own := len(clip.Motions) - clip.Lead
		picks := min(each, own)
		for k := 0; err == nil && k < picks; k++ {
			at := clip.Lead + (2*k+1)*own/(2*picks)
			err = clip.Segment.Entry.Read(clip.From+at, clip.From+at+1, func(_ int, o *observe.Observation) {
				m := clip.Motions[at]
				samples[i].Add(o.Trajectories[m.From:m.To], o.Aspect, 1+model.SampleTrajectories*apart/(len(c.clips)*picks))
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Vocabulary.Residuals = s.Vocabulary.Residuals && s.Method == "pullback"
	return s.Vocabulary.Learn(ctx, slices.Concat(samples...), s.Features.Descriptors(), c.fewestClips, s.Seed)
}

func (c *curriculum) set(vs *model.Vocabularies, seed uint64) *model.Set {
	set := &model.Set{
		Shape: vs.Shape(), Classes: len(c.labels), Folds: len(c.folds), Seed: seed,
		Trajectories: func(clip int) []int { return c.clips[clip].Trajectories() },
		Read: func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
			return c.clips[clip].Read(vs, from, to, mirrored, visit)
		},
	}
	for i, clip := range c.clips {
		set.Clips = append(set.Clips, model.TrainingClip{
			Class: slices.Index(c.labels, clip.Label), Fold: slices.Index(c.folds, c.foldOf[i]),
			Lead: clip.Lead, Length: len(clip.Motions) - clip.Lead,
		})
	}
	return set
}
