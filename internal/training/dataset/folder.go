package dataset

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// defaultManifests are the file names that, if present in a folder, are read instead of its
	// sub-folders.
	defaultManifests = []string{"labels.csv", "manifest.csv"}
	tableExtensions  = []string{".csv", ".tsv"}
	// systemNames are left by file managers, archivers and network drives.
	systemNames = []string{"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "icon\r"}
	// sidecarExtensions are known not to be video. Any other file counts as a clip, so that no
	// video is skipped silently: the decoder reports one that it cannot read.
	sidecarExtensions = []string{
		".aae", ".bmp", ".bundle", ".csv", ".docx", ".heic", ".html", ".jpeg", ".jpg", ".json", ".log", ".md", ".nfo", ".ods",
		".pdf", ".png", ".py", ".sh", ".srt", ".thm", ".tsv", ".txt", ".vtt", ".xls", ".xlsx", ".xml", ".xmp", ".yaml", ".yml",
	}
	// videoExtensions identify videos that are outside every label's folder, or missing from a
	// manifest.
	videoExtensions = []string{
		".3gp", ".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
		".ogv", ".ts", ".webm", ".wmv", ".y4m",
	}
)

func hasExtension(name string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// listing is the content of a folder. Names are relative to it, with forward slashes.
type listing struct {
	root    string
	files   []string
	folders []string // only those directly under root
	entries int
	bad     problems
}

func (l *listing) path(name string) string { return filepath.Join(l.root, filepath.FromSlash(name)) }

// walk lists a folder recursively. It follows symbolic links, except those to a folder above.
func (l *listing) walk(folder string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(l.path(folder))
	if err != nil {
		l.bad.addf(l.path(folder), "the folder cannot be read: %v", cause(err))
	}
	if l.entries += len(entries); l.entries > MaxRows {
		return fmt.Errorf("%s holds more than the limit of %d files; is it the right folder?", l.root, MaxRows)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || slices.Contains(systemNames, strings.ToLower(entry.Name())) {
			continue
		}
		name := path.Join(folder, entry.Name())
		info, err := os.Stat(l.path(name))
		switch {
		case err != nil:
			l.bad.addf(l.path(name), "the file or the target of its link cannot be read: %v", cause(err))
		case !info.IsDir():
			l.files = append(l.files, name)
		case !slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			if folder == "" {
				l.folders = append(l.folders, name)
			}
			if err := l.walk(name, append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// manifest returns the name of the folder's default manifest, or "" if it has no manifest.
// Labelling by sub-folder would ignore a manifest's times and groups, so any other manifest is an
// error unless there is exactly one default.
func (l *listing) manifest() (string, error) {
	var defaults, others []string
	for _, name := range l.files {
		if slices.Contains(defaultManifests, strings.ToLower(name)) {
			defaults = append(defaults, name)
		} else if hasExtension(name, tableExtensions) && isManifest(l.path(name)) {
			others = append(others, name)
		}
	}
	if len(defaults) == 1 {
		return defaults[0], nil
	}
	if all := append(defaults, others...); len(all) > 0 {
		return "", fmt.Errorf("%s holds manifests (%s); give the one to read, such as %s, or move them away to label by sub-folder",
			l.root, Few(all), l.path(all[0]))
	}
	return "", nil
}

func loadFolder(root string, info fs.FileInfo) (*Set, error) {
	list := &listing{root: root}
	if err := list.walk("", []fs.FileInfo{info}); err != nil {
		return nil, err
	}
	manifest, err := list.manifest()
	if err != nil {
		return nil, err
	}
	if manifest != "" {
		return list.readManifest(manifest)
	}
	return list.readLabelFolders()
}

// readManifest reads the folder's manifest and notes the videos that it leaves out.
func (l *listing) readManifest(manifest string) (*Set, error) {
	set, err := loadManifest(l.path(manifest))
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, video := range set.Videos {
		listed[video.Path] = true
	}
	unlisted := slices.DeleteFunc(l.files, func(name string) bool {
		return listed[l.path(name)] || !hasExtension(name, videoExtensions)
	})
	if len(unlisted) > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("videos that %s does not list are left out: %s", set.Source, Few(unlisted)))
	}
	return set, nil
}

func (l *listing) readLabelFolders() (*Set, error) {
	b := newBuilder(l.root)
	b.bad = l.bad
	var skipped []string
	filled := map[string]bool{}
	for _, name := range l.files {
		label, _, inFolder := strings.Cut(name, "/")
		switch {
		case inFolder && !hasExtension(name, sidecarExtensions):
			filled[label] = true
			b.add(l.path(name), name, "", Row{Label: label, End: math.Inf(1), Place: l.path(name)})
		case hasExtension(name, videoExtensions):
			b.bad.addf(l.path(name), "the video has no label; move it into a sub-folder named for its action")
		default:
			skipped = append(skipped, name)
		}
	}
	for _, folder := range l.folders {
		if !filled[folder] {
			b.bad.addf(l.path(folder), "the label's folder holds no video; add clips, or remove it")
		}
	}
	if len(skipped) > 0 {
		b.notes = append(b.notes, "files that are not video are left out: "+Few(skipped))
	}
	return b.finish()
}
