package train

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/posture"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// describeLabels returns what the rows of each label show: whether people, and whether they keep
// still or go down. It leaves out the labels without people.
func describeLabels(segments []featurecache.Segment, actors bool, f feature.Settings) map[string]bundle.PostureLabel {
	if f.Network == "" {
		return nil
	}
	person := f.Tuning.Person.PersonConfidence
	evidence, held, dropped := map[string][]float64{}, map[string]int{}, map[string]int{}
	for i := range segments {
		for row, r := range segments[i].Rows {
			track, most := actortrack.OfRow(&segments[i], row, actors), 0.0
			for _, m := range track.Motions[track.Lead:] {
				most = max(most, m.Body.Evidence)
			}
			if evidence[r.Label] = append(evidence[r.Label], most); most >= person && holdsStill(&track) {
				held[r.Label]++
			}
			if drops(&track) {
				dropped[r.Label]++
			}
		}
	}
	labels := map[string]bundle.PostureLabel{}
	delete(evidence, dataset.Background)
	// A label shows people if half its clips do. If most labels show people, or it is a held pose, a quarter is
	// enough: the network misses those who are small, blurred, tumbling or lying.
	showing, quarters := 0, 2
	for _, each := range evidence {
		if slices.Sort(each); each[len(each)/2] >= person {
			showing++
		}
	}
	if 2*showing > len(evidence) {
		quarters = 3
	}
	for label, each := range evidence {
		unseen, _ := slices.BinarySearch(each, person)
		seen := len(each) - unseen
		if each[quarters*len(each)/4] >= person || 2*held[label] > seen && 4*held[label] >= len(each) {
			// Ask no more than nine in ten clips showed, and no less than keeps out trees and cars.
			const leastShare = 0.8
			labels[label] = bundle.PostureLabel{
				Held: 2*held[label] > seen, Drops: 4*dropped[label] >= 3*len(each),
				Person: max(leastShare*person, min(each[len(each)/10], person)),
			}
		}
	}
	return labels
}

// holdsStill reports whether a track shows one pose throughout, with little motion.
func holdsStill(track *actortrack.Track) bool {
	const movingShare, nearSizes, nearShare = 0.4, 0.15, 0.85
	own := track.Motions[track.Lead:]
	posed := slices.DeleteFunc(slices.Clone(own), func(m *observe.Motion) bool { return m.Body.Pose == nil })
	if 2*len(posed) < len(own) || float64(track.Moving()) > movingShare*float64(len(own)) {
		return false
	}
	near := 0
	for _, m := range posed {
		if posture.Apart(m.Body.Pose, posed[len(posed)/2].Body.Pose, track.Segment.Entry.Slices[track.From].Aspect) < nearSizes {
			near++
		}
	}
	return float64(near) >= nearShare*float64(len(posed))
}

// drops reports whether a track's actor goes down about as far and as fast as in a fall.
func drops(track *actortrack.Track) bool {
	const dropSizes = 0.35
	for i := max(track.Lead, model.WindowSlices); i < len(track.Motions); i++ {
		for _, earlier := range track.Motions[i-model.WindowSlices : i] {
			from, to := earlier.Body.Pose, track.Motions[i].Body.Pose
			if from != nil && to != nil && posture.Drop(from, to, track.Segment.Entry.Slices[track.From].Aspect) > dropSizes {
				return true
			}
		}
	}
	return false
}
