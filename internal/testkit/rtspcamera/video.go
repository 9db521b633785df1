// Package rtspcamera plays H.264 video as an RTSP camera on loopback, with faults that a test can
// inject.
package rtspcamera

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/pion/rtp"

	"github.com/kinetrace/kinetrace/stream/wait"
)

// ticksPerSecond is the rate of RTP's clock for video.
const ticksPerSecond = 90000

// H264Video is a video's frames, each as its NAL units.
type H264Video struct {
	// FrameTime is the time from one frame to the next, which is 40 ms unless it is changed.
	FrameTime time.Duration
	// First is the frame at which a camera starts playing.
	First int

	frames   [][][]byte
	sps, pps []byte
}

// ReadH264 reads a file of H.264 without B-frames, with the ffmpeg program.
func ReadH264(path string) (*H264Video, error) {
	data, err := exec.Command("ffmpeg", "-v", "error", "-i", path, "-c:v", "copy", "-bsf:v", "h264_mp4toannexb,h264_metadata=aud=insert", "-f", "h264", "-").Output()
	if err != nil {
		return nil, fmt.Errorf("ffmpeg cannot read %s: %w", path, err)
	}
	c := &H264Video{FrameTime: time.Second / 25}
	// Every frame begins with a delimiter.
	delimiter := []byte{0, 0, 0, 1, byte(h264.NALUTypeAccessUnitDelimiter)}
	for _, rest := range bytes.Split(data, delimiter)[1:] {
		var units h264.AnnexB
		if err := units.Unmarshal(rest[1:]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, unit := range units {
			if kind := h264.NALUType(unit[0] & 0x1f); kind == h264.NALUTypeSPS {
				c.sps = unit
			} else if kind == h264.NALUTypePPS {
				c.pps = unit
			}
		}
		c.frames = append(c.frames, units)
	}
	return c, nil
}

// Describe returns a new RTSP session description for the video.
func (c *H264Video) Describe() *description.Session {
	return &description.Session{Medias: []*description.Media{{Type: description.MediaTypeVideo, Formats: []format.Format{c.format()}}}}
}

func (c *H264Video) format() *format.H264 {
	return &format.H264{PayloadTyp: 96, PacketizationMode: 1, SPS: c.sps, PPS: c.pps}
}

// Faults change a stream while it plays.
type Faults struct {
	// Frozen withholds the frames.
	Frozen atomic.Bool
	// Jump is added to the timestamps, in seconds.
	Jump atomic.Int64
	// Delay is the silence, in seconds, with which each playing begins.
	Delay atomic.Int64
}

// Play sends the video in a loop and in real time, starting at frame first, until ctx ends or send
// fails.
func (c *H264Video) Play(ctx context.Context, first int, faults *Faults, send func(*rtp.Packet) error) error {
	encoder, err := c.format().CreateEncoder()
	if err != nil {
		return err
	}
	wait.Sleep(ctx, time.Duration(faults.Delay.Load())*time.Second)
	for i, began := 0, time.Now(); ctx.Err() == nil; i++ {
		if !faults.Frozen.Load() {
			packets, err := encoder.Encode(c.frames[(first+i)%len(c.frames)])
			if err != nil {
				return err
			}
			for _, packet := range packets {
				packet.Timestamp = uint32(int64(i)*int64(ticksPerSecond*c.FrameTime/time.Second) + faults.Jump.Load()*ticksPerSecond)
				if err := send(packet); err != nil {
					return err
				}
			}
		}
		wait.Sleep(ctx, time.Until(began.Add(time.Duration(i+1)*c.FrameTime)))
	}
	return nil
}
