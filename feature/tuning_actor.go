package feature

// ActorTuning holds the thresholds of actor.Tracker, which groups moving points into
// actors. A blob is a connected set of moving points. An actor travels if it moves
// sideways as a whole, and is settled if it has moved on the spot for a while. A
// length in Sizes is a multiple of about the height of an actor or a blob.
type ActorTuning struct {
	// MaxActors is the most actors that are followed in one zone. It bounds the cost of a
	// crowd.
	MaxActors int `cbor:"max_actors" range:"1,64"`
	// MinMovingPoints is how many points show that an actor still moves. One alone is
	// noise.
	MinMovingPoints int `cbor:"min_moving_points" range:"1,1000"`
	// MinNewPoints is how many points a blob needs to become a new actor. It is higher, so
	// that specks start none.
	MinNewPoints int `cbor:"min_new_points" range:"1,1000"`
	// NoiseSteps is the age up to which an actor that stops was noise. An older one has
	// come to rest, and is settled at once.
	NoiseSteps float32 `cbor:"noise_steps" range:"0,100"`
	// RestSeconds is how long a settled actor is kept after it stops, so that it keeps its
	// id across a pause.
	RestSeconds float32 `cbor:"rest_seconds" range:"0,60"`
	// LostSeconds is how long any other actor is kept. It is shorter, because such an
	// actor has probably left or is hidden.
	LostSeconds float32 `cbor:"lost_seconds" range:"0,60"`
	// YoungSeconds is the age below which an actor may be just a limb of its neighbour.
	YoungSeconds float32 `cbor:"young_seconds" range:"0,60"`
	// EstablishedSeconds is the age above which an actor keeps its id when it merges with
	// a larger but young one.
	EstablishedSeconds float32 `cbor:"established_seconds" range:"0,60"`

	// TravelSpeedShare is the share of its points' mean speed that must go one way
	// sideways for an actor to travel. The speeds of swinging limbs cancel out.
	TravelSpeedShare float32 `cbor:"travel_speed_share" range:"0,1"`
	// SettleSeconds is how long an actor must not have travelled to be settled: about one
	// stride.
	SettleSeconds float32 `cbor:"settle_seconds" range:"0.01,60"`
	// LongSettledSeconds is the time on the spot after which an actor's whole box is known
	// to be its own. An actor that stops or turns back is credited with this much.
	LongSettledSeconds float32 `cbor:"long_settled_seconds" range:"0.01,60"`
	// MaxSettledSeconds caps the counted time on the spot, so that an actor who walks off
	// soon travels again.
	MaxSettledSeconds float32 `cbor:"max_settled_seconds" range:"0.01,60"`
	// UnsettleFactor is how many times faster that time is counted down than up, for the
	// same reason.
	UnsettleFactor float32 `cbor:"unsettle_factor" range:"0.1,100"`
	// SwingSeconds is the longest time for which a limb swings one way. What goes one way
	// for longer is moving steadily.
	SwingSeconds float32 `cbor:"swing_seconds" range:"0.01,60"`
	// MaxOneWaySeconds caps the counted time of going one way, so that it soon fades after
	// a stop.
	MaxOneWaySeconds float32 `cbor:"max_one_way_seconds" range:"0.01,60"`

	// StrideSeconds is the time over which an actor's velocity is averaged and its box
	// shrinks. One stride evens out the limbs.
	StrideSeconds float32 `cbor:"stride_seconds" range:"0.01,60"`
	// GrowSeconds is the time in which the remembered size follows a larger box. It is
	// short, because a large box shows more of the actor.
	GrowSeconds float32 `cbor:"grow_seconds" range:"0.01,60"`
	// MemorySeconds is the time in which it follows a smaller box, and in which shape and
	// direction fade. It is long, because parts of a body rest in turn.
	MemorySeconds float32 `cbor:"memory_seconds" range:"0.01,60"`
	// UnsettledShrinkFactor is how many times faster the box of an actor shrinks if it is
	// not settled, so that it leaves no trail.
	UnsettledShrinkFactor float32 `cbor:"unsettled_shrink_factor" range:"0.1,100"`
	// BoxDeviations is how far a box reaches from the mean of its points, in standard
	// deviations. It leaves out stray points.
	BoxDeviations float32 `cbor:"box_deviations" range:"0.5,10"`
	// BoxPaddingPixels is added to each side of a box, so that a single row of points has
	// an area.
	BoxPaddingPixels float32 `cbor:"box_padding_pixels" range:"0.1,100"`
	// WidthSizeShare is the share of its width that counts as a box's size, if that
	// exceeds its height. A body with its shadow is no larger than the body.
	WidthSizeShare float32 `cbor:"width_size_share" range:"0,1"`
	// ShadowAspectRatio is the width over the height above which a travelling actor is
	// taken for a shadow on the ground. People who walk are taller than wide.
	ShadowAspectRatio float32 `cbor:"shadow_aspect_ratio" range:"0.1,100"`

	// MarginSizes is how far outside its box a point may be an actor's, since limbs reach
	// out.
	MarginSizes float32 `cbor:"margin_sizes" range:"0,10"`
	// MarginPixels is added to that margin, because a box is only as exact as the grid of
	// points.
	MarginPixels float32 `cbor:"margin_pixels" range:"0,100"`
	// FullHeightSeconds is the age after which a travelling actor has shown its full
	// height.
	FullHeightSeconds float32 `cbor:"full_height_seconds" range:"0,60"`
	// FullHeightMarginPixels is the margin above and below such an actor. It takes in the
	// next row of points, and no neighbour.
	FullHeightMarginPixels float32 `cbor:"full_height_margin_pixels" range:"0,100"`
	// BackwardSpeedShare is how fast a point may move against a travelling actor, as a
	// share of the actor's speed. A faster one is a passer-by's.
	BackwardSpeedShare float32 `cbor:"backward_speed_share" range:"0,10"`
	// MaxDepthPixels is the depth inside a box beyond which a point fits it no better.
	// Where boxes overlap, the velocity then decides.
	MaxDepthPixels float32 `cbor:"max_depth_pixels" range:"0,1000"`
	// VelocityWeightSeconds turns the difference between a point's velocity and an actor's
	// into a distance, so that the two can be added.
	VelocityWeightSeconds float32 `cbor:"velocity_weight_seconds" range:"0,10"`
	// UnsteadyPenaltyPixels is added to that distance unless the actor is moving steadily,
	// so that a passer-by keeps its points in front of others.
	UnsteadyPenaltyPixels float32 `cbor:"unsteady_penalty_pixels" range:"0,1000"`

	// LimbPointShare is the share of an actor's points below which a blob is a limb, and
	// not another body.
	LimbPointShare float32 `cbor:"limb_point_share" range:"0,1"`
	// SpotReachSizes is how far apart the blobs of a settled actor may be. Only some of
	// its parts move, so there are gaps.
	SpotReachSizes float32 `cbor:"spot_reach_sizes" range:"0,10"`
	// HandsReachSizes takes its place for small blobs. They may be hands, which are
	// further apart for their size.
	HandsReachSizes float32 `cbor:"hands_reach_sizes" range:"0,10"`
	// HandsReachFrameShare caps that reach at about the distance between two hands. That
	// distance grows with the frame, so it is a share of the square root of
	// [Settings.Pixels].
	HandsReachFrameShare float64 `cbor:"hands_reach_frame_share" range:"0,2"`
	// OwnBoxReachFactor multiplies the reach inside the box of an actor that has long been
	// settled, because it has moved there before.
	OwnBoxReachFactor float32 `cbor:"own_box_reach_factor" range:"0.1,10"`
	// VerticalGapFactor is how many times more a vertical gap counts than a sideways one.
	// Hands are side by side; what is above may be someone further away.
	VerticalGapFactor float32 `cbor:"vertical_gap_factor" range:"0.1,10"`
	// TouchPixels is the gap below which two unsettled actors touch: one and a half
	// spacings of the points.
	TouchPixels float32 `cbor:"touch_pixels" range:"0,100"`
	// InStepSpeedShare is the share of their speed by which the velocities of two that
	// touch may differ, if they are one actor.
	InStepSpeedShare float32 `cbor:"in_step_speed_share" range:"0,10"`
	// SamePlaceShare is the share of the smaller one's box inside the larger one's above
	// which they are one actor, unless they travel opposite ways.
	SamePlaceShare float32 `cbor:"same_place_share" range:"0,1"`

	// OwnerTimeShare is the share of a trajectory's duration for which an actor must have
	// moved to own it.
	OwnerTimeShare float32 `cbor:"owner_time_share" range:"0,1"`
	// OwnerMoveWeight is how much the difference between the trajectory's sideways move
	// and the actor's counts beside their distance. It decides between neighbours.
	OwnerMoveWeight float32 `cbor:"owner_move_weight" range:"0,10"`
}
