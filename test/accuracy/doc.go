// Package accuracy checks that the default settings meet their accuracy targets on real video. It
// has only tests. They find the public sets through KINETRACE_DATA, derive harder ones from them
// with ffmpeg, and log each figure. `make accuracy` runs the slow ones too.
package accuracy
