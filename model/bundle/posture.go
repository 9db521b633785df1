package bundle

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/posture"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// Posture is the second channel of a bundle. Its evidence is added to that of the trajectories.
type Posture struct {
	// Classifier has one class more than the bundle has labels. That last one stands for all
	// else that people do, and was learned from built-in examples.
	Classifier *pullback.Classifier `cbor:"classifier"`
	// Temperature and Novelty are as in [Bundle], for this channel alone.
	Temperature float64 `cbor:"temperature"`
	Novelty     float64 `cbor:"novelty"`
	// Labels has an entry for each of the bundle's labels.
	Labels []PostureLabel `cbor:"labels"`
	Fusion Fusion         `cbor:"fusion"`
}

// PostureLabel is what the training clips showed about a label.
type PostureLabel struct {
	// Held is true for a pose in which people keep still. It is recognised without motion.
	Held bool `cbor:"held"`
	// Drops is true for an action in which people go far down, such as a fall.
	Drops bool `cbor:"drops"`
	// Caution is taken off the label's log-odds. Training sets it for a label that the background resembles.
	Caution float64 `cbor:"caution"`
	// Person is the evidence of a person that an actor needs for an event. It is 0 if the label's
	// clips do not show people.
	Person float64 `cbor:"person"`
}

// Fusion holds the tuned thresholds by which the two channels are joined. Names and tags follow
// the conventions of [feature.Tuning].
type Fusion struct {
	// A channel's log-odds are multiplied by its weight. While the motion is familiar, its weight is 1 and the
	// posture's is PostureWeight. In a room that is unlike the training's all motion is novel: its weight is then
	// StrangeMotionWeight, and the posture's is StrangePostureWeight.
	PostureWeight        float64 `cbor:"posture_weight" range:"0,10"`
	StrangeMotionWeight  float64 `cbor:"strange_motion_weight" range:"0,10"`
	StrangePostureWeight float64 `cbor:"strange_posture_weight" range:"0,10"`
	// Motion is familiar up to FamiliarShare of the novelty limit, and strange from StrangeShare of it.
	FamiliarShare float64 `cbor:"familiar_share" range:"0,0.9"`
	StrangeShare  float64 `cbor:"strange_share" range:"0.91,2"`
	// Beside motion, the posture counts for nothing at UnsurePerson of evidence of a person, and in full from
	// SurePerson. The keypoints of someone who was never seen clearly jump about, and can look like a fall.
	UnsurePerson float64 `cbor:"unsure_person" range:"0,0.3"`
	SurePerson   float64 `cbor:"sure_person" range:"0.31,1"`
	// LoneCaution is added to the log-odds of an untaught action if the bundle has a single label and no background.
	// Its trajectories then say nothing, and nearly all that people do is something else.
	LoneCaution float64 `cbor:"lone_caution" range:"0,100"`
	// FamiliarPersonShare is taken off the evidence of a person that a label needs, if the motion is familiar.
	FamiliarPersonShare float64 `cbor:"familiar_person_share" range:"0,0.9"`
	// A window without trajectories is judged by posture alone once that is trusted above AloneTrust, which takes
	// two good poses. For someone who has just begun to move, it counts as OnsetTrajectories would.
	OnsetTrajectories int     `cbor:"onset_trajectories" range:"0,10000"`
	AloneTrust        float64 `cbor:"alone_trust" range:"0,1"`
	// SupportShare is taken off the motion's novelty if the posture is trusted, and certain of the label. Only then does
	// an action in another room stay within the limit.
	SupportShare float64 `cbor:"support_share" range:"0,1"`
	// PostureNoveltyFactor multiplies the posture's novelty limit, which was found in the training's own scene.
	PostureNoveltyFactor float64 `cbor:"posture_novelty_factor" range:"0.1,100"`
}

// DefaultFusion returns the thresholds with which bundles are trained.
func DefaultFusion() Fusion {
	return Fusion{
		PostureWeight: 0.6, StrangeMotionWeight: 0.25, StrangePostureWeight: 1.2, FamiliarShare: 0.85, StrangeShare: 0.98,
		UnsurePerson: 0.15, SurePerson: 0.5, LoneCaution: 2,
		FamiliarPersonShare: 0.2, OnsetTrajectories: 15, AloneTrust: 0.6, SupportShare: 0.25, PostureNoveltyFactor: 1.6,
	}
}

// AnyHeld reports whether there is a posture channel, and a label is a held pose.
func (p *Posture) AnyHeld() bool {
	return p != nil && slices.ContainsFunc(p.Labels, func(l PostureLabel) bool { return l.Held })
}

// OnlyDrops reports whether there is a posture channel, and people go far down in each action that needs a person.
func (p *Posture) OnlyDrops() bool {
	return p != nil && !slices.ContainsFunc(p.Labels, func(l PostureLabel) bool { return l.Person > 0 && !l.Drops })
}

func (p *Posture) check(labels int) error {
	if p.Classifier == nil {
		return errors.New("its posture has no classifier")
	}
	err := cmp.Or(
		bounds.Range("the posture's temperature", p.Temperature, 1e-12, math.MaxFloat32),
		bounds.Range("the posture's novelty limit", p.Novelty, 1e-12, math.MaxFloat32),
		bounds.Range("the number of the posture's labels", len(p.Labels), labels, labels),
		bounds.Tagged("fusion", p.Fusion),
		p.Classifier.Check(posture.Shape(), labels+1),
	)
	for _, l := range p.Labels {
		err = cmp.Or(err, bounds.Range("a label's evidence of a person", l.Person, 0, 1), bounds.Range("a label's caution", l.Caution, 0, 100))
	}
	return err
}
