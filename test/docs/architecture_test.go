// Package docs checks the manual against the source tree.
package docs

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheArchitecturePageNamesFilesThatExist(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, tables, _ := strings.Cut(string(page), "## Where things are")
	tables, _, _ = strings.Cut(tables, "## Making a change")
	rows := regexp.MustCompile("(?m)^\\| `(.+?)` \\|.*?\\|(.*)\\|$").FindAllStringSubmatch(tables, -1)
	if len(rows) == 0 {
		t.Fatal("the page has no table of folders")
	}
	fileName := regexp.MustCompile("`([a-z][a-z_/]*)(\\.js|\\.css)?`")
	for _, row := range rows {
		paths := []string{row[1]}
		for _, name := range fileName.FindAllStringSubmatch(row[2], -1) {
			paths = append(paths, filepath.Join(row[1], name[1]+cmp.Or(name[2], ".go")))
		}
		for _, path := range paths {
			if _, err := os.Stat(filepath.Join("../..", path)); err != nil {
				t.Error(err)
			}
		}
	}
}
