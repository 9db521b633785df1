package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// overlapSeconds is how far rows of different labels may overlap: one frame at 25 fps, plus
// rounding.
const overlapSeconds = 0.05

// builder collects the clips of a folder or a manifest into a Set, and applies the rules that are
// common to both.
type builder struct {
	source string
	videos []*draft
	byFile map[fileID]*draft
	labels spellings
	groups spellings
	notes  []string
	bad    problems
}

// draft is a video whose rows are still being gathered.
type draft struct {
	Video
	groupPlace string
}

// fileID is equal for all links to one file.
type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // a device's number is signed on macOS
}

func newBuilder(source string) *builder {
	return &builder{source: source, byFile: map[fileID]*draft{}, labels: spellings{}, groups: spellings{}}
}

// add adds one clip, or records what is wrong with it.
func (b *builder) add(path, name, group string, row Row) {
	video, fileErr := b.video(path, name)
	label, labelErr := b.label(row.Label, row.Place)
	var groupErr error
	if fileErr == nil {
		groupErr = b.setGroup(video, group, row.Place)
	}
	for _, err := range []error{fileErr, labelErr, groupErr} {
		if err != nil {
			b.bad.addf(row.Place, "%v", err)
		}
	}
	if fileErr == nil && labelErr == nil {
		row.Label = label
		video.Rows = append(video.Rows, row)
	}
}

// video returns the draft for the file at path. All paths and links to one file share a draft.
func (b *builder) video(path, name string) (*draft, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the video %.300q does not exist (looked for %.300q)", name, path)
	case err != nil:
		return nil, fmt.Errorf("the video %.300q cannot be read: %w", name, cause(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is a folder or a device, not a video file", name)
	case info.Size() == 0:
		return nil, fmt.Errorf("the video %q is empty (0 bytes); copy it again, or remove it", name)
	}
	video := b.byFile[idOf(info)]
	if video == nil {
		video = &draft{Video: Video{Path: path, Name: name}}
		b.byFile[idOf(info)], b.videos = video, append(b.videos, video)
	} else if name < video.Name { // choose a name that does not depend on the order of rows
		video.Path, video.Name = path, name
	}
	return video, nil
}

func (b *builder) label(text, place string) (string, error) {
	label, err := cleanLabel(text)
	if err != nil {
		return "", err
	}
	return label, b.labels.add("label", label, place, true)
}

func (b *builder) setGroup(video *draft, text, place string) error {
	group, err := cleanName("group", text)
	if err != nil || group == "" {
		return err
	}
	if err := b.groups.add("group", group, place, false); err != nil {
		return err
	}
	if video.Group == "" {
		video.Group, video.groupPlace = group, place
	} else if video.Group != group {
		return fmt.Errorf("the video %q is in group %q here and in group %q at %s; a video must belong to one group, so that cross-validation never tests on a training video",
			video.Name, group, video.Group, video.groupPlace)
	}
	return nil
}

// finish sorts what was added and checks it as a whole.
func (b *builder) finish() (*Set, error) {
	if len(b.labels) > MaxLabels {
		return nil, fmt.Errorf("%s has %d labels, more than the limit of %d; a label names an action, not a clip", b.source, len(b.labels), MaxLabels)
	}
	set := &Set{Source: b.source, Grouped: len(b.groups) > 0}
	labels, respelled := unifyLabels(b.videos)
	set.Labels, b.notes = labels, append(b.notes, respelled...)
	slices.SortFunc(b.videos, func(x, y *draft) int { return cmp.Compare(x.Name, y.Name) })
	var ungrouped, repeated []string
	for _, video := range b.videos {
		if video.Group == "" {
			video.Group = video.Name
			ungrouped = append(ungrouped, video.Name)
		}
		slices.SortStableFunc(video.Rows, compareRows)
		for i := 1; i < len(video.Rows); i++ {
			if compareRows(video.Rows[i-1], video.Rows[i]) == 0 {
				repeated = append(repeated, video.Rows[i].Place)
			}
		}
		video.Rows = slices.CompactFunc(video.Rows, func(x, y Row) bool { return compareRows(x, y) == 0 })
		b.checkOverlaps(video.Video)
		set.Videos = append(set.Videos, video.Video)
	}
	if err := b.bad.err(b.source); err != nil {
		return nil, &RowsError{err, slices.DeleteFunc(set.Videos, func(v Video) bool { return len(v.Rows) == 0 })}
	}
	if len(set.Videos) == 0 {
		return nil, fmt.Errorf("%s has no clips; a manifest needs one row for each clip, and a folder needs one sub-folder of videos for each label", b.source)
	}
	if len(repeated) > 0 {
		b.notes = append(b.notes, "clips that are given twice count once: "+Few(repeated))
	}
	if set.Grouped && len(ungrouped) > 0 {
		b.notes = append(b.notes, "videos without a group are each a group of their own: "+Few(ungrouped))
	}
	set.Notes = b.notes
	return set, nil
}

func compareRows(x, y Row) int {
	return cmp.Or(cmp.Compare(x.Start, y.Start), cmp.Compare(x.End, y.End), cmp.Compare(x.Label, y.Label),
		slices.Compare(x.Box.numbers(), y.Box.numbers()))
}

func (b *Box) numbers() []float64 {
	if b == nil {
		return nil
	}
	return []float64{b.X, b.Y, b.W, b.H}
}

// checkOverlaps reports rows of different labels that overlap in time, unless both have boxes. The
// rows must be sorted by start.
func (b *builder) checkOverlaps(video Video) {
	var longest []Row // the row that ends last so far, for each label with a box and without one
	for _, row := range video.Rows {
		clash := slices.IndexFunc(longest, func(earlier Row) bool {
			return earlier.Label != row.Label && (earlier.Box == nil || row.Box == nil) &&
				min(earlier.End, row.End)-row.Start > overlapSeconds
		})
		if clash >= 0 {
			b.bad.addf(row.Place, "%q overlaps %q (%s) in the video %q from %g s; give the rows separate times, or each a box",
				row.Label, longest[clash].Label, longest[clash].Place, video.Name, row.Start)
		}
		alike := slices.IndexFunc(longest, func(earlier Row) bool {
			return earlier.Label == row.Label && (earlier.Box == nil) == (row.Box == nil)
		})
		if alike < 0 {
			longest = append(longest, row)
		} else if row.End > longest[alike].End {
			longest[alike] = row
		}
	}
}
