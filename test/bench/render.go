package main

import (
	"image"
	"os"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/scene"
)

// render makes one video for each kind of workload, and a set to train on.
func (b *bench) render() (videos []string, data string, err error) {
	actions := []scene.Action{scene.Walking, scene.Running, scene.Waving}
	const seconds = 8
	busy := func(size image.Point) scene.Scene {
		s := scene.Show(actions[:1], 1, size)
		s.Seconds, s.Performances = seconds, nil
		s.Camera.Distance, s.Camera.Elevation, s.Camera.View, s.Camera.Noise = 16, 25, 35, 1
		for i := range 6 {
			way := float64(1 - 2*(i%2))
			s.Performances = append(s.Performances, scene.Performance{
				Action: scene.Walking, End: seconds, X: -way * float64(2+i), Z: float64(i - 4), Heading: way * 90, Speed: 1.3, Figure: uint64(i), Style: uint64(i),
			})
		}
		return s
	}
	still, moving := busy(image.Pt(640, 360)), busy(image.Pt(320, 240))
	still.Performances, still.Camera.Noise = nil, 3
	moving.Camera.Shake, moving.Camera.Zoom = 0.05, 0.1
	for _, v := range []struct {
		name  string
		scene scene.Scene
	}{
		{"busy-360p", busy(image.Pt(640, 360))}, {"busy-1080p", busy(image.Pt(1920, 1080))}, {"still-360p", still},
		{"one-person-120p", scene.Show(actions, 1, image.Pt(160, 120))}, {"moving-camera-240p", moving},
	} {
		raw, video := filepath.Join(b.dir, "raw.y4m"), filepath.Join(b.dir, v.name+".mp4")
		if err := v.scene.WriteVideo(raw); err != nil {
			return nil, "", err
		}
		// As cameras encode: H.264 in colour, without B-frames, with a key frame each 2 s.
		if _, err := measure(ffmpeg("-i", raw, "-pix_fmt", "yuv420p", "-preset", "fast", "-bf", "0", "-g", "50", video)); err != nil {
			return nil, "", err
		}
		videos = append(videos, video)
		_ = os.Remove(raw) // if this fails, the file is deleted with the folder
	}
	data = filepath.Join(b.dir, "clips")
	return videos, data, scene.WriteSet(data, actions, 20, 1, image.Pt(160, 120))
}
