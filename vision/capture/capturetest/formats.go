package capturetest

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"
)

// SourceRate is the frame rate of the source video that a [Format] saves.
// That video's size is 320x240.
const SourceRate = 50

// Format is one way to save a video. Unless its name says otherwise, it keeps
// every second picture.
type Format struct {
	// Name is the file's name.
	Name string
	// Arguments holds one argument string for each run of [FFmpeg]. The runs' files are concatenated.
	Arguments []string
	// Edit, if any, changes the file afterwards.
	Edit func([]byte) []byte
	// FPS is set for a format that does not record its rate, so that the user must give it.
	FPS float64
}

// Save returns the path of the source in this format.
func (f Format) Save(tb testing.TB, source string) string {
	tb.Helper()
	path := FFmpeg(tb, source, f.Arguments[0], f.Name)
	for _, arguments := range f.Arguments[1:] {
		more, err := os.ReadFile(FFmpeg(tb, source, arguments, f.Name))
		if err != nil {
			tb.Fatal(err)
		}
		Edit(tb, path, func(data []byte) []byte { return append(data, more...) })
	}
	if f.Edit != nil {
		Edit(tb, path, f.Edit)
	}
	return path
}

// H264 are the arguments for quick H.264 of good quality, with reordered pictures.
const H264 = " -c:v libx264 -preset ultrafast -bf 2 -crf 16 -pix_fmt yuv420p "

// Formats returns ways of saving a video that must all decode to the same pictures.
func Formats() []Format {
	const (
		half   = " -vf framestep=2"
		plain  = "-i IN" + half
		h265   = " -c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none -crf 14 "
		vp9    = " -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 12 -b:v 0 "
		mjpeg  = " -c:v mjpeg -q:v 2 -pix_fmt yuvj420p "
		sound  = "-f lavfi -i anullsrc=r=8000:cl=mono:d=600 -i IN -map 0 -map 1" + half
		header = " -movflags faststart"
	)
	format := func(name string, arguments ...string) Format { return Format{Name: name, Arguments: arguments} }
	shown := func(name, stored string, a, b, c, d int32) Format {
		return Format{Name: name, Arguments: []string{plain + "," + stored + H264 + header}, Edit: Display(a, b, c, d)}
	}
	return []Format{
		format("h264.mp4", plain+H264),
		format("h264.mkv", plain+H264),
		format("h264.mov", plain+H264),
		format("h264.avi", plain+H264),
		format("h264.ts", plain+H264),
		format("h264.flv", plain+H264),
		format("fragments.mp4", plain+H264+"-g 10 -movflags frag_keyframe"),
		format("raw.h264", plain+H264),
		format("raw-50-fps.h264", "-i IN"+H264),
		format("raw-12.5-fps.h264", "-i IN -vf framestep=4"+H264),
		format("raw-50-fps.hevc", "-i IN"+h265+"-pix_fmt yuv420p"),
		format("h265.mp4", plain+h265+"-pix_fmt yuv420p"),
		format("vp9.webm", plain+vp9+"-pix_fmt yuv420p"),
		format("full-range.webm", plain+",scale=out_range=full"+vp9+"-pix_fmt yuv420p -color_range pc"),
		format("mjpeg.avi", plain+mjpeg),
		{Name: "raw.mjpeg", Arguments: []string{plain + mjpeg}, FPS: 25},
		{Name: "raw-untimed.hevc", Arguments: []string{"-i IN -vf framestep=4" + strings.Replace(h265, "pools=none", "pools=none:vui-timing-info=0", 1) + "-pix_fmt yuv420p"}, FPS: 12.5},
		format("mpeg4.avi", plain+" -c:v mpeg4 -q:v 2 -bf 2"),
		format("mpeg2.mpg", plain+" -c:v mpeg2video -q:v 2 -bf 2"),
		format("10-bit.mkv", plain+H264+"-pix_fmt yuv420p10le"),
		format("grey.mkv", plain+" -c:v ffvhuff -pix_fmt gray"),
		format("rgb.avi", plain+" -c:v rawvideo -pix_fmt bgr24"),
		format("interlaced.ts", "-i IN -vf tinterlace=interleave_top,setfield=tff"+H264+"-flags +ildct"),
		format("odd-size.mkv", plain+",scale=333:251"+H264+"-pix_fmt yuv444p"),
		format("wide-pixels.mp4", plain+",scale=200:240"+H264),
		format("tall-pixels.ts", plain+",scale=480:240"+H264),
		format("aspect-in-container.mkv", plain+",scale=240:240,setsar=1"+H264+"-aspect 4:3 -bsf:v h264_metadata=sample_aspect_ratio=1"),
		shown("turned-90.mp4", "transpose=cclock", 0, 1, -1, 0),
		shown("turned-180.mp4", "hflip,vflip", -1, 0, 0, -1),
		shown("turned-270.mp4", "transpose=clock", 0, -1, 1, 0),
		shown("mirrored.mp4", "hflip", -1, 0, 0, 1),
		format("variable-rate.mp4", "-i IN -vf select=lt(mod(n\\,7)\\,2)+eq(mod(n\\,7)\\,4) -vsync vfr"+H264),
		{Name: "1000-fps-in-header.mkv", Arguments: []string{plain + H264}, Edit: setDefaultDuration},
		{Name: "90000-fps-in-header.avi", Arguments: []string{plain + mjpeg}, Edit: setAVIRate, FPS: 25},
		format("late.mkv", plain+H264+"-output_ts_offset 7200"),
		format("late.mp4", plain+H264+"-output_ts_offset 7200"),
		format("late.flv", plain+H264+"-output_ts_offset 7200"),
		// The 33 bits of a transport stream's timestamps last 95443.7 s.
		format("wrapping.ts", plain+H264+"-output_ts_offset 95441.5"),
		format("long-sound-first.mkv", sound+H264+"-c:a pcm_u8"),
		format("long-sound-first.mov", sound+H264+"-c:a pcm_u8"),
		format("cover-art.mp4", "-i IN -f lavfi -i color=s=64x64:d=0.04 -map 0 -map 1 -filter:v:0 framestep=2"+H264+
			"-c:v:1 png -pix_fmt:v:1 rgb24 -disposition:v:1 attached_pic"),
		format("size-and-depth-change.ts", "-t 0.8 "+plain+H264, "-ss 0.8 "+plain+",scale=480:360"+H264+"-pix_fmt yuv420p10le"),
	}
}

// setDefaultDuration makes a Matroska file's header give 1 ms a picture, not 40.
func setDefaultDuration(data []byte) []byte {
	element := func(nanoseconds uint32) []byte {
		return binary.BigEndian.AppendUint32([]byte{0x23, 0xe3, 0x83, 0x84}, nanoseconds)
	}
	copy(data[bytes.Index(data, element(40e6)):], element(1e6))
	return data
}

// setAVIRate makes an AVI file's header give 90,000 pictures a second.
func setAVIRate(data []byte) []byte {
	const rateOffset = 24
	binary.LittleEndian.PutUint32(data[bytes.Index(data, []byte("vids"))+rateOffset:], 90_000)
	return data
}
