package feature

// PersonTuning holds the thresholds of actor.People, which finds the people among the things
// that move. A Confidence is the mean of a pose's keypoints' confidences, and a length in
// Sizes is a multiple of the longer side of the box around them.
type PersonTuning struct {
	// JointConfidence is the least confidence of a keypoint that counts as seen.
	JointConfidence float64 `cbor:"joint_confidence" range:"0,1"`
	// PersonConfidence makes an actor a person. Trees and cars stay below it.
	PersonConfidence float64 `cbor:"person_confidence" range:"0,1"`
	// UnmovedConfidence takes its place for a person who was not seen to move, and might be a coat.
	UnmovedConfidence float64 `cbor:"unmoved_confidence" range:"0,1"`
	// KeepConfidence is enough for a pose of someone who is known to be a person. People who lie or
	// are partly hidden reach little more.
	KeepConfidence float64 `cbor:"keep_confidence" range:"0,1"`
	// CropSizes is the side of the crop around a pose, and FirstCropSizes that around a box of
	// motion, which may hold only a part of the body.
	CropSizes      float32 `cbor:"crop_sizes" range:"0,10"`
	FirstCropSizes float32 `cbor:"first_crop_sizes" range:"0,10"`
	// SameSizes is the mean distance between the trunks' keypoints below which two poses are one person's.
	SameSizes float64 `cbor:"same_sizes" range:"0,10"`
	// ReachSizes is how far outside the box of the keypoints a person's motion may lie.
	ReachSizes float32 `cbor:"reach_sizes" range:"0,10"`
	// StaleSeconds is how long a pose is kept after its person has moved on. Their box is then that of their motion.
	StaleSeconds float32 `cbor:"stale_seconds" range:"0,60"`
	// UnseenSeconds is how long a person who does not move is kept, once the network fails to find them. It is
	// long, because nobody leaves without moving.
	UnseenSeconds float32 `cbor:"unseen_seconds" range:"0,60"`

	// NearFrameShare is the share of the frame's height from which a person is near. Far people give
	// poor poses, and may be many, so they get few runs of the network.
	NearFrameShare float32 `cbor:"near_frame_share" range:"0,1"`
	// TravelSeconds is the time between poses of someone near who travels steadily, which change little.
	TravelSeconds float32 `cbor:"travel_seconds" range:"0,60"`
	// LongestSeconds caps the time between looks at a person at rest, or at motion that was no person.
	// That time doubles at each look.
	LongestSeconds float32 `cbor:"longest_seconds" range:"0,600"`
	// SearchSeconds is the time between searches of a whole zone in which no person is known.
	SearchSeconds float32 `cbor:"search_seconds" range:"0,600"`
	// RiseSizesPerSecond is the change of vertical speed at which someone may be going down or up.
	// They are then looked at in every slice, for UrgentSeconds, before anyone else.
	RiseSizesPerSecond float32 `cbor:"rise_sizes_per_second" range:"0,100"`
	// RiseTravelShare of their speed of travel is added to that change.
	RiseTravelShare float32 `cbor:"rise_travel_share" range:"0,10"`
	UrgentSeconds   float32 `cbor:"urgent_seconds" range:"0,60"`
	// DropFactor multiplies that change, to give the one at which someone is going down fast.
	DropFactor float32 `cbor:"drop_factor" range:"0,100"`
	// A token bucket limits the network's runs in a zone: it holds BurstRuns, and gains
	// RunsPerSecond. The last ReservedRuns are kept for the near, the urgent and the new.
	RunsPerSecond float32 `cbor:"runs_per_second" range:"0,1000"`
	// NearRunShare is what a run on a near person counts for.
	NearRunShare float32 `cbor:"near_run_share" range:"0,1"`
	BurstRuns    float32 `cbor:"burst_runs" range:"0,10000"`
	ReservedRuns float32 `cbor:"reserved_runs" range:"0,10000"`
}

// WithPosture returns the settings with which postures are observed too.
func (s Settings) WithPosture() Settings {
	s.Network, s.Tuning.Person = PoseNetwork, PersonTuning{
		JointConfidence: 0.15, PersonConfidence: 0.3, UnmovedConfidence: 0.35, KeepConfidence: 0.17,
		CropSizes: 1.6, FirstCropSizes: 1.6, SameSizes: 0.13, ReachSizes: 0.15, StaleSeconds: 0.9, UnseenSeconds: 15,
		NearFrameShare: 0.24, TravelSeconds: 0.4, RiseTravelShare: 0.3, LongestSeconds: 3.2, SearchSeconds: 20, RiseSizesPerSecond: 0.2, UrgentSeconds: 1.2, DropFactor: 1.5,
		RunsPerSecond: 1.8, NearRunShare: 0.13, BurstRuns: 24, ReservedRuns: 12,
	}
	return s
}

// WithoutPosture returns the settings with which only motion is observed.
func (s Settings) WithoutPosture() Settings {
	s.Network, s.Tuning.Person = "", PersonTuning{}
	return s
}
