package capture

// header is what is known of an input once it is open.
type header struct {
	// tapped says that FFmpeg's work can be seen. Otherwise OpenCV's account serves.
	tapped        bool
	width, height int
	// timeless says that the format has no timestamps, so the header's rate is made up.
	timeless bool
	// seconds is the length, or 0. It is binding if pictures that end sooner
	// show a truncation. The header itself may show one too.
	seconds            float64
	binding, truncated bool
	// refusal says why an input could not be opened, and holds no part of its address.
	refusal string
}

// step is the outcome of one attempt to decode a picture.
type step struct {
	// read says that the input had not ended.
	decoded, read bool
	// whole says that the picture needs none from before the stream was joined.
	whole bool
	// complaints counts errors in the input.
	complaints int
	// stamp is the picture's timestamp in seconds, or NaN, and rate the pictures
	// a second that the codec gives, or 0.
	stamp, rate float64
}
