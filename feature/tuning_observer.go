package feature

// ZoomTuning holds the thresholds of the zoom crops. A zoom crop is a part of the full
// picture that moves with a small actor, and is analysed at a finer scale than the
// rest. A zoom is a factor on the scale of the analysed frame.
type ZoomTuning struct {
	// TargetFrameShare is the size to which an actor is enlarged, as a share of the square
	// root of [Settings.Pixels]. It is the size of a person in a typical training clip.
	TargetFrameShare float64 `cbor:"target_frame_share" range:"0.1,1"`
	// BlurPixels is subtracted from an actor's measured size. The flow spreads this far
	// beyond the actor, at any frame size.
	BlurPixels float64 `cbor:"blur_pixels" range:"0,100"`
	// MinZoom is the zoom from which a crop is worth its cost.
	MinZoom float64 `cbor:"min_zoom" range:"1,100"`
	// DropZoom is the zoom below which an actor loses its crop. It is lower than MinZoom,
	// so that an actor near the limit does not switch back and forth.
	DropZoom float64 `cbor:"drop_zoom" range:"0.5,100"`
	// NeededZoom is the zoom from which an actor cannot be recognised without a crop.
	NeededZoom float64 `cbor:"needed_zoom" range:"1,100"`
	// ShadowHeightShare is the share of the frame's height below which a shadow is neither
	// enlarged nor classified. Enlarged, it would look like someone running.
	ShadowHeightShare float64 `cbor:"shadow_height_share" range:"0,1"`

	// RoomAcrossSizes is added to a crop's width, in multiples of the actor's size. Points
	// that slip off a moving actor trail behind it.
	RoomAcrossSizes float64 `cbor:"room_across_sizes" range:"0,10"`
	// RoomDownSizes is added to a crop's height likewise, to keep the head and the feet
	// inside.
	RoomDownSizes float64 `cbor:"room_down_sizes" range:"0,10"`
	// MinSidePixels is the shortest side of a crop's frames. It leaves room around the 32
	// pixels that a descriptor covers.
	MinSidePixels int `cbor:"min_side_pixels" range:"32,256"`
	// ResizeFactor is the change in the wanted zoom at which a crop is resized. Each
	// resize disturbs its trajectories.
	ResizeFactor float64 `cbor:"resize_factor" range:"1,10"`
	// RecentreShare is how far, as a share of its side, a crop may lag behind its actor
	// before it is moved, for the same reason.
	RecentreShare float64 `cbor:"recentre_share" range:"0,1"`
	// SeedShare is the share of [Settings.Seeds] that a crop gets. One actor needs fewer
	// trajectories than a whole picture.
	SeedShare float64 `cbor:"seed_share" range:"0.125,1"`

	// SteadyFrames is the rate of a token bucket that bounds the cost of a crowd: the
	// crops of a zone may together have this many frames' pixels for ever.
	SteadyFrames float64 `cbor:"steady_frames" range:"0,16"`
	// BurstFrames is how many frames' pixels they may have while the bucket lasts.
	BurstFrames float64 `cbor:"burst_frames" range:"0,16"`
	// BucketSeconds is the size of the bucket, in seconds at the steady rate. When it is
	// empty, the newest actors lose their crops.
	BucketSeconds float64 `cbor:"bucket_seconds" range:"0,3600"`
	// BurstBucketShare is the share of the bucket that may be spent before new crops must
	// fit the steady rate. The rest lets running crops finish.
	BurstBucketShare float64 `cbor:"burst_bucket_share" range:"0,1"`
}

// SliceTuning holds the thresholds by which the trajectories of a slice, which is a
// fifth of a second, are summed up for an actor or a whole zone.
type SliceTuning struct {
	// MinTrajectories is the number below which a slice's trajectories are noise, and are
	// ignored.
	MinTrajectories int `cbor:"min_trajectories" range:"1,1000"`
	// BoxDeviations is how far the box of a whole zone's motion reaches from the mean of
	// its trajectories, in standard deviations. Evenly spread points end at 1.7.
	BoxDeviations float64 `cbor:"box_deviations" range:"0.5,10"`
	// BoxPaddingShare is added to each side of that box, as a share of the picture, so
	// that the box has an area.
	BoxPaddingShare float64 `cbor:"box_padding_share" range:"0.0001,0.5"`
}
