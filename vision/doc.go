// Package vision turns pictures into trajectories. A [Sampler] picks the pictures to
// analyse by their timestamps. A [Scaler] shrinks a region of each to a small grey
// [Frame]. A [Tracker] computes the dense optical flow, which is how far each pixel
// moved from one frame to the next. It follows points through that flow, and returns
// their finished paths with descriptors of their surroundings (Wang, Kläser, Schmid and
// Liu, "Action recognition by dense trajectories").
//
// Each of the three is a plain value of constant size that allocates nothing once its
// buffers have grown. What it returns is valid until its next call. Time is in seconds.
// Positions are fractions of the upright picture, from its top left. Sub-package capture
// decodes video, and is the only one that needs cgo.
package vision
