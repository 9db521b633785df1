package footage

import (
	"bytes"
	"slices"
)

// Video identifies a video.
type Video struct {
	// Content is the start of the file's SHA-256.
	Content [8]byte
	Scene   Scene
}

const videoBytes = len(Video{}.Content) + len(Scene{})

// Encode returns the form in which a bundle stores the videos that it was trained on. It does not
// depend on their order, and leaves out repeats.
func Encode(videos []Video) []byte {
	var records [][]byte
	for _, v := range videos {
		records = append(records, slices.Concat(v.Content[:], v.Scene[:]))
	}
	slices.SortFunc(records, bytes.Compare)
	return slices.Concat(slices.CompactFunc(records, bytes.Equal)...)
}

// Decode is the inverse of [Encode].
func Decode(data []byte) []Video {
	videos := make([]Video, len(data)/videoBytes)
	for i := range videos {
		record := data[i*videoBytes:]
		copy(videos[i].Scene[:], record[copy(videos[i].Content[:], record):])
	}
	return videos
}

// LargestScene returns the most videos that show one scene. Two videos count as one scene if a
// chain of similar ones joins them, as when the light or the furniture changes from day to day.
func LargestScene(videos []Video) (most int) {
	rest := slices.Clone(videos)
	for len(rest) > most {
		// The scene's videos are moved to the front.
		joined := 1
		for i := 0; i < joined; i++ {
			for k := joined; k < len(rest); k++ {
				if rest[i].Scene.Same(rest[k].Scene) {
					rest[joined], rest[k] = rest[k], rest[joined]
					joined++
				}
			}
		}
		if rest[0].Scene != (Scene{}) {
			most = max(most, joined)
		}
		rest = rest[joined:]
	}
	return most
}
