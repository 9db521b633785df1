package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// trainingSet holds the clips that a classifier learns from: the pieces of the tracks in which
// something moves.
type trainingSet struct {
	labels []string
	clips  []actortrack.Track
	// foldOf has the fold of each clip. folds lists the folds that have any clip.
	foldOf, folds []int
	// variants are clips of transformed videos, and originalOf has the index in clips of each one's
	// original.
	variants   []actortrack.Track
	originalOf []int
	// fewestClips is the number of rows with motion of the rarest label, not counting background.
	fewestClips int
	// mute is true if all the labels are held poses, so that there is no motion to learn.
	mute  bool
	notes []string
}

// collectClips gathers the clips. Nothing need move in those of a label that is a held pose.
func (run training) collectClips(actors bool, shown map[string]bundle.PostureLabel) (*trainingSet, error) {
	set := &trainingSet{}
	add := func(segment int, clip actortrack.Track) {
		for _, piece := range clip.Pieces() {
			set.clips, set.foldOf, set.labels = append(set.clips, piece), append(set.foldOf, run.folds[segment]), append(set.labels, clip.Label)
		}
	}
	var still, empty []string
	held := false
	moving := map[string]int{}
	for i := range run.segments {
		segment, first := &run.segments[i], len(set.clips)
		for row := range segment.Rows {
			clip := actortrack.OfRow(segment, row, actors)
			switch add(i, clip); {
			case shown[clip.Label].Held:
				if set.labels, held = append(set.labels, clip.Label), true; !slices.ContainsFunc(clip.Motions[clip.Lead:], func(m *observe.Motion) bool { return m.Body.Pose != nil }) {
					empty = append(empty, segment.Rows[row].Place)
				}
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
		for _, variant := range segment.Variants {
			if run.settings.augments() {
				set.addVariant(new(segment.Under(variant)), first, actors)
			}
		}
	}
	if held && slices.Contains(featurecache.Labels(run.segments), dataset.Background) {
		set.labels = append(set.labels, dataset.Background)
	}
	slices.Sort(set.labels)
	set.labels, set.folds = slices.Compact(set.labels), slices.Compact(slices.Sorted(slices.Values(set.foldOf)))
	for _, label := range featurecache.Labels(run.segments) {
		if label != dataset.Background && !slices.Contains(set.labels, label) {
			return nil, fmt.Errorf("label %q: %w in any of its clips (%s); check their ranges, and that each lasts a second or more. "+
				"A held pose needs posture, and a whole person in view",
				label, errNoMotion, dataset.Few(still))
		}
	}
	set.mute, set.fewestClips = held && len(moving) == 0, len(set.clips)
	for _, clips := range moving {
		set.fewestClips = min(set.fewestClips, clips)
	}
	if len(empty) > 0 {
		set.notes = append(set.notes, fmt.Sprintf("nobody is found in %d clips of held poses, so they are not used for training: %s", len(empty), dataset.Few(empty)))
	}
	if len(still) > 0 {
		set.notes = append(set.notes, fmt.Sprintf("nothing moves in %d clips, so they are not used for training: %s", len(still), dataset.Few(still)))
	}
	return set, nil
}

// addVariant adds the clips of a transformed segment. The original segment's clips are those from
// index first on. Each new clip belongs to the one of the same row that it overlaps for longest, and
// is left out if there is none.
func (set *trainingSet) addVariant(segment *featurecache.Segment, first int, actors bool) {
	tracks, _ := actortrack.Uncovered(segment, actors)
	for row := range segment.Rows {
		tracks = append(tracks, actortrack.OfRow(segment, row, actors))
	}
	for _, track := range tracks {
		for _, piece := range track.Pieces() {
			original, longest := 0, 0
			for i, clip := range set.clips[first:] {
				overlap := min(clip.From+len(clip.Motions), piece.From+len(piece.Motions)) - max(clip.From+clip.Lead, piece.From+piece.Lead)
				if clip.Row == piece.Row && overlap > longest {
					original, longest = first+i, overlap
				}
			}
			if longest > 0 {
				set.variants, set.originalOf = append(set.variants, piece), append(set.originalOf, original)
			}
		}
	}
}

// widened returns the novelty limit for other cameras, given that for held-out clips, which are as
// well filmed as the rest. Words that are learned from variants too bring the clips nearer to their
// prototypes, and leave unrelated motion as far away as ever. Without variants there is no such room.
func (set *trainingSet) widened(limit float64) float64 {
	// Unrelated motion has about this novelty. Going further towards it lets traffic pass for walking,
	// and going less far loses events on slow cameras.
	const unrelated, share = 1.28, 0.42
	if len(set.variants) == 0 {
		return limit
	}
	return limit + share*max(0, unrelated-limit)
}

// vocabularies learns the vocabularies from a sample of trajectories that is spread evenly over the
// clips and their variants. Motion that the words do not cover gives much the same vector whatever
// it is, so without the variants here, any strange motion would resemble them.
func (set *trainingSet) vocabularies(ctx context.Context, s Settings) (*model.Vocabularies, error) {
	// A few slices of each clip are enough to show its variety, and are quick to read.
	const slicesInAll = 2000
	clips := slices.Concat(set.clips, set.variants)
	apart := 1 + len(clips)/slicesInAll
	each := max(1, slicesInAll*apart/len(clips))
	samples := make([]model.Sample, (len(clips)+apart-1)/apart)
	err := model.Parallel(ctx, len(samples), func(i int) (err error) {
		clip := &clips[i*apart]
		own := len(clip.Motions) - clip.Lead
		picks := min(each, own)
		for k := 0; err == nil && k < picks; k++ {
			at := clip.Lead + (2*k+1)*own/(2*picks)
			err = clip.Segment.Entry.Read(clip.From+at, clip.From+at+1, func(_ int, o *observe.Observation) {
				m := clip.Motions[at]
				samples[i].Add(o.Trajectories[m.From:m.To], o.Aspect, 1+model.SampleTrajectories*apart/(len(clips)*picks))
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Vocabulary.Residuals = s.Vocabulary.Residuals && s.Method == "pullback"
	return s.Vocabulary.Learn(ctx, slices.Concat(samples...), s.Features.Descriptors(), set.fewestClips, s.Seed)
}

func (set *trainingSet) modelSet(vs *model.Vocabularies, seed uint64) *model.Set {
	all := slices.Concat(set.clips, set.variants)
	input := &model.Set{
		Shape: vs.Shape(), Classes: len(set.labels), Folds: len(set.folds), Seed: seed,
		Trajectories: func(clip int) []int { return all[clip].Trajectories() },
		Read: func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
			return all[clip].Read(vs, from, to, mirrored, visit)
		},
	}
	for i, clip := range set.clips {
		input.Clips = append(input.Clips, model.TrainingClip{
			Class: slices.Index(set.labels, clip.Label), Fold: slices.Index(set.folds, set.foldOf[i]),
			Lead: clip.Lead, Length: len(clip.Motions) - clip.Lead,
		})
	}
	for i, variant := range set.variants {
		clip := input.Clips[set.originalOf[i]]
		clip.Lead, clip.Length = variant.Lead, len(variant.Motions)-variant.Lead
		input.Variants = append(input.Variants, model.Variant{TrainingClip: clip, Of: set.originalOf[i]})
	}
	return input
}
