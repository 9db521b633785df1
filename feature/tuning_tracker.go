package feature

// TrackerTuning holds the thresholds of vision.Tracker, which follows points through
// the optical flow.
type TrackerTuning struct {
	// MaxGapSeconds is the longest time between two frames across which points are
	// followed. It lets a source of 2 frames a second through.
	MaxGapSeconds float64 `cbor:"max_gap_seconds" range:"0.25,5"`
	// ChangedLevels is how much a pixel must change from one frame to the next for the
	// change to be more than sensor noise.
	ChangedLevels int `cbor:"changed_levels" range:"0,255"`
	// MinChangedPixels is how many pixels must have changed before the flow is computed,
	// unless points are being followed. It is a count, not a share of the frame, because a
	// larger frame is chosen in order to see smaller motion.
	MinChangedPixels int `cbor:"min_changed_pixels" range:"0,10000"`

	// FlowTextureSquaredLevels is the texture below which a pixel keeps the flow found at
	// the coarser scale. It is a little above the texture of sensor noise.
	FlowTextureSquaredLevels float32 `cbor:"flow_texture_squared_levels" range:"0.01,1000"`
	// BackgroundTieSquaredLevels is how much better its own flow must fit a pixel than the
	// background's flow does. On a plain surface both fit about equally.
	BackgroundTieSquaredLevels float32 `cbor:"background_tie_squared_levels" range:"0,1000"`
	// SlowRounds is how many more times the flow is refined at each coarse scale, for each further step
	// that a slow source's frame spans. Things move further in it, and there is time to spare. Unless this is
	// 0, a point also keeps the flow that it had at the frame's start through all those steps.
	SlowRounds int `cbor:"slow_rounds" range:"0,10"`

	// MinFlowPixelsPerSecond is the lowest speed that counts as motion. Slower flow is
	// noise, or what is left of the camera's motion.
	MinFlowPixelsPerSecond float32 `cbor:"min_flow_pixels_per_second" range:"0.01,1000"`
	// MinLevelsPerSecond is how fast that motion must change the grey levels around the
	// point. Flow that changes nothing visible is noise.
	MinLevelsPerSecond float32 `cbor:"min_levels_per_second" range:"0,10000"`
	// SeedTextureSquaredLevels is the least texture at which a trajectory is started. A
	// point on a plainer surface cannot be followed.
	SeedTextureSquaredLevels float32 `cbor:"seed_texture_squared_levels" range:"0,1000"`
	// PointMotionFactor multiplies the two limits of motion for the points from which
	// actors are found. A wrong trajectory is discarded later, but a wrong point spoils an
	// actor's box at once.
	PointMotionFactor float32 `cbor:"point_motion_factor" range:"0.1,10"`
	// PointSpacingFlowPixels is the spacing of the grid on which those points lie. It
	// follows the resolution of the flow, not the size of people.
	PointSpacingFlowPixels int `cbor:"point_spacing_flow_pixels" range:"1,8"`

	// MinReachFlowPixels is how far from its start a point must get. A trajectory that
	// stays nearer is a still point with noisy flow, and is discarded.
	MinReachFlowPixels float64 `cbor:"min_reach_flow_pixels" range:"0.01,100"`
	// MaxStepShare is the largest share of its length that a trajectory may cover in one
	// step. More means that the point jumped to another object.
	MaxStepShare float32 `cbor:"max_step_share" range:"0.1,1"`
}

// PointSpacingPixels is PointSpacingFlowPixels in pixels of the analysed frame.
func (t TrackerTuning) PointSpacingPixels() int { return 2 * t.PointSpacingFlowPixels }

// CameraTuning holds the thresholds by which the camera's own motion is estimated from
// the flow at a grid of places, called probes.
type CameraTuning struct {
	// ProbeTextureSquaredLevels is the least texture at which a probe is used. The flow on
	// a plainer surface says nothing about the camera.
	ProbeTextureSquaredLevels float32 `cbor:"probe_texture_squared_levels" range:"0,1000"`
	// StillFlowPixels is the flow, in one step, below which a probe is still. It is about
	// the noise of the flow.
	StillFlowPixels float64 `cbor:"still_flow_pixels" range:"0.001,10"`
	// StillShare is the share of still probes which shows that the camera is still. People
	// seldom cover more than the rest.
	StillShare float32 `cbor:"still_share" range:"0.01,1"`
	// EdgeStillShare shows the same for the probes at the left or the right edge. It is
	// more than a caption covers.
	EdgeStillShare float32 `cbor:"edge_still_share" range:"0.01,1"`
	// MinTiles is how many of 4x4 tiles of the picture must show the same motion for it to
	// be the camera's, and not that of a person close to the camera.
	MinTiles int `cbor:"min_tiles" range:"1,16"`

	// OutlierScaleFactor multiplies the median squared error of a pure shift, to give the
	// first scale of error beyond which the fit treats a probe as an outlier.
	OutlierScaleFactor float32 `cbor:"outlier_scale_factor" range:"0.1,100"`
	// OutlierShrinkFactor multiplies that scale after each round of the fit, so that
	// people count less and less.
	OutlierShrinkFactor float32 `cbor:"outlier_shrink_factor" range:"0.1,1"`
	// FitRounds is the number of those rounds. Each is one pass over the probes.
	FitRounds int `cbor:"fit_rounds" range:"1,20"`
	// AgreeScaleFactor multiplies the final scale, to give the squared error within which
	// a probe agrees with the fit and counts for its tile.
	AgreeScaleFactor float32 `cbor:"agree_scale_factor" range:"0.1,100"`
	// RidgeSquaredFlowPixels is added to the variance of the probes' places. It keeps the
	// fitted zoom and roll small where the probes lie in a line.
	RidgeSquaredFlowPixels float32 `cbor:"ridge_squared_flow_pixels" range:"0.01,10000"`
}
