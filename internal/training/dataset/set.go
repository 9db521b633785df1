package dataset

import (
	"fmt"
	"os"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Background labels motion that must raise no event.
const Background = message.Background

// Limits of a data set. Past them, [Load] refuses it.
const (
	MaxLabels        = bundle.MaxLabels
	MaxRows          = 200_000 // of a manifest; for a folder, files and sub-folders
	MaxManifestBytes = 32 << 20
	MaxNameBytes     = 200 // of a label or a group
)

// Set is a collection of labelled videos.
type Set struct {
	Source  string   // the manifest or folder that was read
	Videos  []Video  // sorted by name
	Labels  []string // sorted; includes Background if a row gives it
	Grouped bool     // whether any row names a group
	Notes   []string // what was left out or assumed, for the user to read
}

// Video is one file and the rows that label it.
type Video struct {
	Path  string // opens the file from the working directory
	Name  string // relative to the manifest or folder, with forward slashes
	Group string // equal to Name if no row gives a group
	Rows  []Row  // sorted by start
	// FPS is the rate that the user gives for a video without timing of its own, or 0.
	FPS float64
}

// Row is one clip: a time range of a video, with its label.
type Row struct {
	Label      string
	Start, End float64 // End is +Inf where the row runs to the video's end
	Box        *Box    // nil if the row labels the dominant motion
	Place      string  // the row's location, such as "labels.csv row 12"
}

// Box is a part of the picture, in fractions of its width and height.
type Box struct{ X, Y, W, H float64 }

// Load reads the manifest or folder at path. Its error names the place and
// cause of every bad row, up to a screenful.
func Load(path string) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("data set %s: %w; give a folder with one sub-folder for each label, or a CSV manifest", path, cause(err))
	}
	if info.IsDir() {
		return loadFolder(path, info)
	}
	return loadManifest(path)
}

// CheckTrainable returns an error if the set cannot be used for training and validation: it has
// only background, or an action has only one clip.
func (s *Set) CheckTrainable() error {
	rows := map[string][]Row{}
	for _, video := range s.Videos {
		for _, row := range video.Rows {
			rows[row.Label] = append(rows[row.Label], row)
		}
	}
	delete(rows, Background)
	if len(rows) == 0 {
		return fmt.Errorf("%s has nothing but %s; add clips of at least one action", s.Source, Background)
	}
	var bad problems
	for _, label := range s.Labels {
		if clips := rows[label]; len(clips) == 1 {
			bad.addf(clips[0].Place, "the label %q has only this one clip; add at least one more, or correct its spelling", label)
		}
	}
	return bad.err(s.Source)
}
