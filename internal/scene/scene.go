package scene

import "image"

// Scene is the complete description of a video.
type Scene struct {
	Size         image.Point // in pixels
	FPS          float64
	Seconds      float64
	Seed         uint64 // decides the backdrop, the light's direction, the shake and the noise
	Camera       Camera
	Setting      Setting
	Performances []Performance
}

// Camera looks at a point above the world's origin.
type Camera struct {
	Aim       float64 // height of that point, in metres
	Distance  float64 // from that point, in metres
	Elevation float64 // how far the camera looks down, in degrees
	View      float64 // vertical field of view, in degrees
	Softness  float64 // width of a sharp edge, in pixels, beyond the one of anti-aliasing
	Shutter   float64 // exposure in seconds, which blurs what moves
	Exposure  float64 // in stops above the normal brightness
	Noise     float64 // standard deviation of the sensor's noise, in grey levels
	Shake     float64 // amplitude of a hand's tremor, as a fraction of the picture's height
	Zoom      float64 // amplitude of a slow zoom in and out, as a fraction of the focal length
}

// Setting describes the surroundings.
type Setting struct {
	Indoor bool
	Depth  float64 // Z of the room's back wall, or of the buildings and hedges
	Shadow float64 // share of the light that a shadow blocks
}

// Performance is one action by one figure. A figure that crosses the ground exists only from Start
// to End. A figure that stays in one place is there for the whole scene, and keeps still before and
// after its action.
type Performance struct {
	Action     Action
	Start, End float64
	X, Z       float64 // the place on the ground at Start
	Heading    float64 // in degrees: 0 faces away from the camera, 90 to its right, 180 towards it
	Speed      float64 // over the ground, in metres a second
	Near       bool    // close to the camera: people wave from the elbow or the wrist, and trees show twigs
	Figure     uint64  // seed of the body and clothes; equal values in one place are the same person
	Style      uint64  // seed of the manner of moving
}

// Frames returns the number of frames in the video.
func (s Scene) Frames() int { return int(s.Seconds*s.FPS + 0.5) }
