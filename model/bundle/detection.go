package bundle

// Detection holds the tuned thresholds by which package detect scores windows and
// turns them into events. [EventRule] holds those that training chooses. Names and
// tags follow the conventions of [feature.Tuning].
type Detection struct {
	// MinWindowTrajectories is how many trajectories a window needs to be classified. One
	// with fewer is idle, because so few say nothing reliable.
	MinWindowTrajectories int `cbor:"min_window_trajectories" range:"1,10000"`
	// FullWeightTrajectories is how many it needs to count fully towards starting an
	// event. One with fewer counts in proportion.
	FullWeightTrajectories int `cbor:"full_weight_trajectories" range:"1,10000"`
	// NoveltyFadeShare is the last share of the way to the novelty limit, over which a
	// window's weight falls. A nearly unknown window is weak evidence.
	NoveltyFadeShare float64 `cbor:"novelty_fade_share" range:"0.001,1"`
	// MinFadedWeight is the lowest that this weight falls, so that a long action near the
	// limit still starts an event.
	MinFadedWeight float64 `cbor:"min_faded_weight" range:"0,1"`
	// UnknownConfidenceSlope is how fast the confidence in the label unknown rises from
	// 0.5, with the share of a window's novelty that is beyond the limit. At 5 it reaches
	// 1 at a tenth.
	UnknownConfidenceSlope float64 `cbor:"unknown_confidence_slope" range:"0,1000"`

	// TakeoverWindows is added to [EventRule.Windows] while another event is open, so that
	// labels do not flicker.
	TakeoverWindows float64 `cbor:"takeover_windows" range:"0,1000"`
	// HeadroomWindows caps a label's evidence at this much above what starts an event.
	// Evidence that waits for a minimum duration then fades soon after the action stops.
	HeadroomWindows float64 `cbor:"headroom_windows" range:"0,1000"`
	// EndPauseFactor multiplies [EventRule.Pause], to give the number of contrary windows
	// that end an event. A wrong label is commoner than a false pause.
	EndPauseFactor float64 `cbor:"end_pause_factor" range:"0.1,100"`
	// SupportFactor multiplies the probability of an open event's label, to give what a
	// window takes off that count after adding 1. At 2, a probability of 0.5 changes
	// nothing.
	SupportFactor float64 `cbor:"support_factor" range:"1,100"`
	// UnknownSupportShare is the share of that support which an unknown window gives, so
	// that a run of them ends an event slowly.
	UnknownSupportShare float64 `cbor:"unknown_support_share" range:"0,1"`

	// SamePlaceShare is the share of the smaller box that two actors must have in common
	// to be in the same place. They may then be parts of one person, and share an event.
	SamePlaceShare float64 `cbor:"same_place_share" range:"0,1"`
	// YoungEventWindows is the age up to which the event of a lost actor passes to any
	// actor in the same place. It was probably one hand's.
	YoungEventWindows int `cbor:"young_event_windows" range:"0,1000"`
	// GraceSlices is how long stillness does not end such an event. The whole actor needs
	// the length of a trajectory to show the same action.
	GraceSlices int `cbor:"grace_slices" range:"0,1000"`

	// ShadowHeightFactor is how many times taller its neighbour must be for an actor to be
	// the end of that neighbour's shadow.
	ShadowHeightFactor float64 `cbor:"shadow_height_factor" range:"1,100"`
	// ShadowFeetShare is how near it must be to the level of the neighbour's feet, as a
	// share of the neighbour's height. A real person at that level would be about as tall.
	ShadowFeetShare float64 `cbor:"shadow_feet_share" range:"0,1"`
	// ShadowSpeedShare is the least ratio of the slower one's sideways speed to the faster
	// one's, since a shadow follows its owner.
	ShadowSpeedShare float64 `cbor:"shadow_speed_share" range:"0,1"`
	// SpeedSmoothingShare is the weight of the newest slice in that speed. It evens out
	// the jitter of the boxes.
	SpeedSmoothingShare float64 `cbor:"speed_smoothing_share" range:"0.01,1"`
}

// DefaultDetection returns the thresholds with which bundles are trained. To change
// one, set it here and leave [format1Detection] alone.
func DefaultDetection() Detection { return format1Detection() }

// format1Detection returns the thresholds of every bundle of format 1. That format
// does not store them, so they must never change.
func format1Detection() Detection {
	return Detection{
		MinWindowTrajectories: 12, FullWeightTrajectories: 20, NoveltyFadeShare: 0.1, MinFadedWeight: 0.3,
		UnknownConfidenceSlope: 5, TakeoverWindows: 2, HeadroomWindows: 1, EndPauseFactor: 2, SupportFactor: 2,
		UnknownSupportShare: 0.25, SamePlaceShare: 0.2, YoungEventWindows: 3, GraceSlices: 4,
		ShadowHeightFactor: 3, ShadowFeetShare: 0.25, ShadowSpeedShare: 0.2, SpeedSmoothingShare: 0.5,
	}
}
