package feature

import "math"

// Tuning holds the tuned thresholds that decide which trajectories and actors a
// video gives. Users do not set them. A bundle records them, so a change of
// [DefaultTuning] affects only the bundles that are trained after it.
//
// The tag "range" gives the lowest and the highest value that a bundle may have.
// A name ends in its unit:
//
//   - Pixels are pixels of the analysed frame, and FlowPixels are those of the
//     optical flow, which are twice as wide. These lengths come from the flow's own
//     resolution and noise, so they stay the same whatever [Settings.Pixels] is. A
//     length that grows with the frame is a FrameShare.
//   - Levels are grey levels, of which 219 lie between black and white. Texture is
//     the mean squared difference between neighbouring pixels, in SquaredLevels.
//   - Trajectories and Points are plain counts. They measure how much evidence there
//     is, so they do not scale with [Settings.Seeds]: that only caps large motions,
//     and a small motion gives no more trajectories under a higher cap.
//   - A Share, a Factor, a Ratio and a Weight have no unit.
type Tuning struct {
	Tracker TrackerTuning `cbor:"tracker"`
	Camera  CameraTuning  `cbor:"camera"`
	Light   LightTuning   `cbor:"light"`
	Shake   ShakeTuning   `cbor:"shake"`
	Clock   ClockTuning   `cbor:"clock"`
	Rain    RainTuning    `cbor:"rain"`
	Actor   ActorTuning   `cbor:"actor"`
	Zoom    ZoomTuning    `cbor:"zoom"`
	Slice   SliceTuning   `cbor:"slice"`
	Person  PersonTuning  `cbor:"person,omitzero"`
}

// DefaultTuning returns the thresholds with which bundles are trained. To change
// one, set it here and leave [Format1Tuning] alone.
func DefaultTuning() Tuning {
	t := Format1Tuning(160 * 120)
	t.Tracker.SlowRounds = 3
	t.Light = LightTuning{
		BrightLevels: 70, ContrastLevels: 50, LitFactor: 2, NoiseLevels: 1, MinFactor: 0.06, MaxFactor: 3, AdaptSeconds: 1,
		FlickerLevels: 1, FlickerShare: 0.35, UnexplainedShare: 0.6, CutLevels: 6,
	}
	t.Rain = RainTuning{SpeckLevels: 10, RadiusPixels: 2, BlotRadiusPixels: 6, ReachPixels: 4, RiseLevels: 4, SpeckShare: 0.002, DarkFactor: 3, MinTiles: 10, AdaptSeconds: 1}
	t.Shake = ShakeTuning{SteadyLevels: 0.4, SteadyNoiseFactor: 1.4, TextureSquaredLevels: 1, Rounds: 3, MatchShare: 0.85, MinTiles: 6, KeepTiles: 3}
	t.Clock = ClockTuning{StrokeLevels: 40, EdgeShare: 0.3, TickingSeconds: 2, PauseSeconds: 1.5, MinEdges: 8, WordShare: 0.3, LineShare: 0.15}
	return t
}

// Format1Tuning returns the thresholds of every bundle of format 1 that analyses
// this many pixels. That format does not store them, so they must never change.
func Format1Tuning(pixels int) Tuning {
	return Tuning{
		Tracker: TrackerTuning{
			MaxGapSeconds: 0.55, ChangedLevels: 10, MinChangedPixels: 4, FlowTextureSquaredLevels: 4,
			BackgroundTieSquaredLevels: 1, MinFlowPixelsPerSecond: 2, MinLevelsPerSecond: 37,
			SeedTextureSquaredLevels: 2, PointMotionFactor: 1.6, PointSpacingFlowPixels: 2, MinReachFlowPixels: 0.8,
			MaxStepShare: 0.7,
		},
		Camera: CameraTuning{
			ProbeTextureSquaredLevels: 2, StillFlowPixels: 0.04, StillShare: 0.4, EdgeStillShare: 0.5, MinTiles: 8,
			OutlierScaleFactor: 2, OutlierShrinkFactor: 0.6, FitRounds: 3, AgreeScaleFactor: 4,
			RidgeSquaredFlowPixels: 10,
		},
		Actor: ActorTuning{
			MaxActors: 8, MinMovingPoints: 2, MinNewPoints: 4, NoiseSteps: 2, RestSeconds: 2, LostSeconds: 0.6,
			YoungSeconds: 0.5, EstablishedSeconds: 1, TravelSpeedShare: 0.4, SettleSeconds: 0.5,
			LongSettledSeconds: 1, MaxSettledSeconds: 1.5, UnsettleFactor: 2, SwingSeconds: 0.6,
			MaxOneWaySeconds: 1.2, StrideSeconds: 0.5, GrowSeconds: 0.5 / 3, MemorySeconds: 1.5,
			UnsettledShrinkFactor: 3, BoxDeviations: 2.4, BoxPaddingPixels: 1, WidthSizeShare: 0.5,
			ShadowAspectRatio: 1.15, MarginSizes: 0.15, MarginPixels: 4, FullHeightSeconds: 0.3,
			FullHeightMarginPixels: 5, BackwardSpeedShare: 0.25, MaxDepthPixels: 4, VelocityWeightSeconds: 0.1,
			UnsteadyPenaltyPixels: 8, LimbPointShare: 0.3, SpotReachSizes: 0.9, HandsReachSizes: 2,
			HandsReachFrameShare: 28 / math.Sqrt(float64(pixels)), OwnBoxReachFactor: 2, VerticalGapFactor: 2,
			TouchPixels: 6, InStepSpeedShare: 0.35, SamePlaceShare: 0.5, OwnerTimeShare: 0.45, OwnerMoveWeight: 0.25,
		},
		Zoom: ZoomTuning{
			TargetFrameShare: 0.62, BlurPixels: 6, MinZoom: 1.3, DropZoom: 1.105, NeededZoom: 2.2,
			ShadowHeightShare: 0.2, RoomAcrossSizes: 0.6, RoomDownSizes: 0.3, MinSidePixels: 48, ResizeFactor: 1.25,
			RecentreShare: 0.12, SeedShare: 0.75, SteadyFrames: 1, BurstFrames: 4, BucketSeconds: 25,
			BurstBucketShare: 0.5,
		},
		Slice: SliceTuning{
			MinTrajectories: 4, BoxDeviations: 2, BoxPaddingShare: 0.005,
		},
	}
}
