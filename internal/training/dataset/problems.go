package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// maxListed limits a list of problems to about one screen.
const maxListed = 30

// RowsError is the error of [Load] for a set with bad rows or files.
type RowsError struct {
	error
	// Videos are the files that were found. Some may prove unreadable as well.
	Videos []Video
}

// problems collects what is wrong with a data set, so that one run shows it all.
type problems struct {
	listed []string
	count  int
}

func (p *problems) addf(place, format string, args ...any) {
	p.count++
	if len(p.listed) < maxListed {
		p.listed = append(p.listed, place+": "+fmt.Sprintf(format, args...))
	}
}

func (p *problems) err(source string) error {
	switch p.count {
	case 0:
		return nil
	case 1:
		return errors.New(p.listed[0])
	}
	text := strings.Join(p.listed, "\n  ")
	if more := p.count - len(p.listed); more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return fmt.Errorf("%s has %d problems:\n  %s", source, p.count, text)
}

// cause strips the operation and path from a file error, for a message that
// names the file itself.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Few lists the first few names, and counts the rest.
func Few(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
