package feature

// LightTuning holds the thresholds by which vision.Tracker follows the light. The tracker's
// thresholds in grey levels suit a well-lit picture. It multiplies them all by one factor, which
// is below 1 in a dim or hazy picture and above 1 in a noisy one. The zero value keeps them fixed.
type LightTuning struct {
	// BrightLevels is the median brightness below which the factor falls in proportion.
	BrightLevels float32 `cbor:"bright_levels" range:"0,255"`
	// ContrastLevels does the same for the range between the darkest and the brightest parts.
	ContrastLevels float32 `cbor:"contrast_levels" range:"0,255"`
	// LitFactor raises the factor where a dark picture is lit: in proportion to
	// the brightness, times this.
	LitFactor float32 `cbor:"lit_factor" range:"0,10"`
	// NoiseLevels is the noise that the thresholds bear at a factor of 1, as the change of a pixel of
	// the flow in one step that no motion explains. The factor never falls below the noise over this.
	NoiseLevels float32 `cbor:"noise_levels" range:"0,255"`
	// MinFactor keeps the thresholds above the steps between whole grey levels.
	MinFactor float32 `cbor:"min_factor" range:"0,1"`
	// MaxFactor keeps what is not noise, such as a fast pan, from hiding all motion.
	MaxFactor float32 `cbor:"max_factor" range:"0,100"`
	// AdaptSeconds is the time over which those measurements are averaged.
	AdaptSeconds float32 `cbor:"adapt_seconds" range:"0,60"`

	// FlickerLevels is the change of a pixel of the flow that may be one of the light.
	FlickerLevels float32 `cbor:"flicker_levels" range:"0,255"`
	// FlickerShare is the share of the picture that must change so much before a change of light
	// is fitted to it. People seldom change more.
	FlickerShare float32 `cbor:"flicker_share" range:"0,1"`
	// UnexplainedShare is the most that may be left of the change after the fit. If more is left,
	// the camera has moved.
	UnexplainedShare float32 `cbor:"unexplained_share" range:"0,1"`
	// CutLevels is the change, explained by neither light nor flow, that marks a cut if FlickerShare
	// of the picture has it at once: a lamp is switched on, or the camera switches to infrared.
	CutLevels float32 `cbor:"cut_levels" range:"0,255"`
}

// RainTuning holds the thresholds by which vision.Tracker notices rain or snow, and removes it. A
// speck is a narrow spot that is brighter than both its sides, and than it was a step before. The
// zero value removes nothing.
type RainTuning struct {
	// SpeckLevels is by how much it is brighter.
	SpeckLevels int `cbor:"speck_levels" range:"0,255"`
	// RadiusPixels is half the width of the widest speck.
	RadiusPixels int `cbor:"radius_pixels" range:"0,8"`
	// BlotRadiusPixels is half the width of the widest blot that specks form together. A bright spot
	// of such a size is kept only as far as the previous frame was as bright within ReachPixels,
	// plus RiseLevels. Those let what stays come into view.
	BlotRadiusPixels int `cbor:"blot_radius_pixels" range:"0,16"`
	ReachPixels      int `cbor:"reach_pixels" range:"0,16"`
	RiseLevels       int `cbor:"rise_levels" range:"0,255"`
	// SpeckShare is the share of a tile's pixels that are specks in the lightest rain.
	SpeckShare float32 `cbor:"speck_share" range:"0,1"`
	// DarkFactor is how many times more bright specks than dark ones rain gives. Noise and moving
	// things give about as many of each.
	DarkFactor float32 `cbor:"dark_factor" range:"0,100"`
	// MinTiles is how many of 4x4 tiles must show rain. Once it rains, half as many are enough.
	MinTiles int `cbor:"min_tiles" range:"0,16"`
	// AdaptSeconds is the time over which specks are counted.
	AdaptSeconds float32 `cbor:"adapt_seconds" range:"0,60"`
}

// ShakeTuning holds the thresholds by which vision.Tracker finds the camera's shift from the frames
// themselves, and checks the motion that [CameraTuning] fits to the flow. The zero value does neither.
type ShakeTuning struct {
	// SteadyLevels is the change of a pixel of the flow that most of a picture stays below while the
	// camera is steady. No shift is then looked for.
	SteadyLevels float32 `cbor:"steady_levels" range:"0,255"`
	// SteadyNoiseFactor times the noise takes its place, if that is more.
	SteadyNoiseFactor float32 `cbor:"steady_noise_factor" range:"0,100"`
	// TextureSquaredLevels is the texture from which a pixel has its full say.
	TextureSquaredLevels float32 `cbor:"texture_squared_levels" range:"0,1000"`
	// Rounds is the number of steps towards the shift, at each of three scales.
	Rounds int `cbor:"rounds" range:"0,20"`
	// MatchShare is the share of one mismatch that the other must stay below, for one of 4x4 tiles to
	// vote for a motion or against it.
	MatchShare float32 `cbor:"match_share" range:"0,1"`
	// MinTiles is the majority that a shift needs.
	MinTiles int `cbor:"min_tiles" range:"0,16"`
	// KeepTiles is the majority that a motion fitted to the flow needs. Without one, it is that of a
	// person on plain ground, or of rain.
	KeepTiles int `cbor:"keep_tiles" range:"0,16"`
}

// ClockTuning holds the thresholds by which vision.Tracker finds the changing digits of an on-screen
// clock, which it then erases. The zero value erases nothing.
type ClockTuning struct {
	// StrokeLevels is the least contrast of a digit's strokes. A camera draws them as bright by night
	// as by day, so this does not follow the light.
	StrokeLevels int `cbor:"stroke_levels" range:"0,255"`
	// EdgeShare is how near the top or the bottom a clock lies, as a share of the frame's height.
	EdgeShare float64 `cbor:"edge_share" range:"0,0.5"`
	// TickingSeconds is how long a place must keep changing. Whoever passes it takes less.
	TickingSeconds float64 `cbor:"ticking_seconds" range:"0,60"`
	// PauseSeconds is the time without a change after which it has stopped. A clock ticks every second.
	PauseSeconds float64 `cbor:"pause_seconds" range:"0,60"`
	// MinEdges is how many edges of strokes a row of text has within WordShare of the frame's width.
	// An arm or a leg has two.
	MinEdges  int     `cbor:"min_edges" range:"0,100"`
	WordShare float64 `cbor:"word_share" range:"0,1"`
	// LineShare is the greatest height of a line of text, as a share of the frame's.
	LineShare float64 `cbor:"line_share" range:"0,1"`
}
