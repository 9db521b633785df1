// Package vision leads from pixels to descriptors. A [Sampler] picks the
// pictures to analyse by their timestamps, a [Scaler] shrinks a region of each
// to a grey [Frame], and a [Tracker] follows points through the frames' dense
// optical flow and returns finished trajectories (Wang, Kläser, Schmid and Liu,
// "Action recognition by dense trajectories").
//
// Each is a plain value of constant size that allocates nothing once warm, and
// what it returns is valid until its next call. Time is in seconds. Places are
// fractions of the upright picture, from its top left. Sub-package capture
// decodes video, and is the only one that needs cgo.
package vision
