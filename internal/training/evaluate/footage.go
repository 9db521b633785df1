package evaluate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/footage"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// Footage says how new the tested videos are to the bundle, and how varied.
type Footage struct {
	Videos int `json:"videos"`
	// Recorded is false for a bundle that does not record its training videos. Otherwise
	// TrainedOn counts the videos that are among those, and SameScene counts the videos that
	// show the scene of one of them.
	Recorded  bool `json:"recorded"`
	TrainedOn int  `json:"trained_on"`
	SameScene int  `json:"same_scene"`
	// OneScene is true if all the videos, or nearly all, show one scene. OneSceneLabels lists the
	// actions of which that is true.
	OneScene       bool     `json:"one_scene"`
	OneSceneLabels []string `json:"one_scene_labels"`
}

// examine compares each replay's video with those that its bundle was trained on.
func examine(replays []*score.Replay) Footage {
	f := Footage{Videos: len(replays), OneSceneLabels: []string{}}
	trainedOn, byLabel := map[*bundle.Bundle][]footage.Video{}, map[string][]footage.Video{}
	var all []footage.Video
	for _, r := range replays {
		video := r.Segment.Entry.Video
		if trainedOn[r.Bundle] == nil {
			trainedOn[r.Bundle] = footage.Decode(r.Bundle.Training.Footage)
		}
		known := trainedOn[r.Bundle]
		f.Recorded = f.Recorded || len(known) > 0
		isCopy := slices.ContainsFunc(known, func(k footage.Video) bool { return k.Content == video.Content })
		if isCopy {
			f.TrainedOn++
		}
		if isCopy || slices.ContainsFunc(known, func(k footage.Video) bool { return k.Scene.Same(video.Scene) }) {
			f.SameScene++
		}
		all = append(all, video)
		for _, label := range featurecache.Labels([]featurecache.Segment{*r.Segment}) {
			byLabel[label] = append(byLabel[label], video)
		}
	}
	f.OneScene = isOneScene(all)
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		if label != dataset.Background && isOneScene(byLabel[label]) {
			f.OneSceneLabels = append(f.OneSceneLabels, label)
		}
	}
	return f
}

func isOneScene(videos []footage.Video) bool {
	// Someone who stands close to the camera can hide the scene of a few videos.
	const nearlyAll = 0.9
	return float64(footage.LargestScene(videos)) >= nearlyAll*float64(len(videos))
}

// cautions says why the figures may promise too much.
func (f Footage) cautions() []string {
	cautions := []string{}
	switch {
	case !f.Recorded:
		cautions = append(cautions, "the bundle does not record its training videos: the scores are too high if it was trained on any of these, or in their scene")
	case f.TrainedOn > 0:
		cautions = append(cautions, "the bundle was trained on "+f.some(f.TrainedOn)+", so the scores are too high; test it on other video, or cross-validate")
	}
	// A few videos in a known scene hardly move the scores.
	const noticeableShare = 0.25
	if f.SameScene > f.TrainedOn && float64(f.SameScene) >= noticeableShare*float64(f.Videos) {
		cautions = append(cautions, "the same scene is in the training footage and in "+f.some(f.SameScene)+", so expect lower scores in a new place")
	}
	const elsewhere = ", so the scores say nothing about another room or camera angle"
	if f.OneScene {
		cautions = append(cautions, "the footage is from one scene"+elsewhere)
	} else if len(f.OneSceneLabels) > 0 {
		cautions = append(cautions, "the footage of "+dataset.Few(f.OneSceneLabels)+" is from one scene"+elsewhere)
	}
	return cautions
}

// some words a count of the videos. It is a lower bound: a copy that was encoded again has another
// hash, and a bare scene is not recognised.
func (f Footage) some(videos int) string {
	if videos == f.Videos {
		return "all of this footage"
	}
	return fmt.Sprintf("at least %d of these %d videos", videos, f.Videos)
}
