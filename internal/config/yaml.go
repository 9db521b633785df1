// Package config reads the programs' YAML files. An unknown key or a bad value
// is an error with its line.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/stream/fleet"
)

const (
	// MaxBytes is the size of the largest config.
	MaxBytes = 4 << 20
	// maxKeys is the most in one section, which may have one for each label.
	maxKeys = 1000
	// listedErrors is how many of the decoder's are shown.
	listedErrors = 30
	// maxItems is the most in one list, which may be of cameras.
	maxItems = fleet.MaxCameras
)

// document is a config that has been parsed, and knows the lines of its keys.
type document struct {
	path string
	root yaml.Node
}

// read decodes a file over the defaults in dst.
func read[T any](path string, dst *T) (*document, error) {
	data, err := readAtMost(path, MaxBytes+1)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return parse(path, data, dst)
}

// readAtMost returns the beginning of a file, which may be a pipe or endless.
func readAtMost(path string, bytes int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, bytes))
}

var (
	// What follows a colon in a key, and an anchor's name, may be a mistyped password.
	unknownKey = regexp.MustCompile(`(?s)field ([^:=]*).* not found in type .*`)
	// pasted matches a line that is indented or fenced as text from a web page is.
	pasted     = regexp.MustCompile("(?m)^ *([\t\u00a0][ \t\u00a0]*[^\\s#]|```|(- )?\\w+:\u00a0)")
	anchorName = regexp.MustCompile(`unknown anchor '.*' referenced`)
	wrongType  = regexp.MustCompile("cannot unmarshal !!(\\w+)( `.*`)? into (.*)")
)

func parse[T any](path string, data []byte, dst *T) (*document, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a config may have at most %d MB", path, MaxBytes>>20)
	}
	if at := pasted.FindIndex(data); at != nil {
		return nil, fmt.Errorf("%s line %d: it begins with a tab or a ``` fence, or has a no-break space, which YAML does not take; use plain spaces",
			path, 1+bytes.Count(data[:at[0]], []byte("\n")))
	}
	d := &document{path: path}
	if err := yaml.Unmarshal(data, &d.root); err != nil {
		text := anchorName.ReplaceAllString(err.Error(), "a value that begins with * must be in quotes, or name an anchor")
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(text, "yaml: "))
	}
	data = d.lowerKeys(data)
	if err := d.checkSizes(&d.root); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(dst)
	if wrong := new(yaml.TypeError); errors.As(err, &wrong) {
		var problems []error
		for _, text := range wrong.Errors[:min(len(wrong.Errors), listedErrors)] {
			text = unknownKey.ReplaceAllString(text, `unknown key "$1"; check its spelling, and that it is indented under its section`)
			problems = append(problems, fmt.Errorf("%s %s", path, wrongType.ReplaceAllString(text, "the $1$2 is not what this key takes ($3)")))
		}
		return nil, errors.Join(problems...)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if next := new(yaml.Node); decoder.Decode(next) == nil && next.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("%s line %d: a second document would be ignored; remove the ---", path, next.Line)
	}
	return d, nil
}

// checkSizes comes before the decoder, which compares each key of a section with
// every other, and makes an error of each pair that is the same.
func (d *document) checkSizes(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		return fmt.Errorf("%s line %d: a section may have at most %d keys", d.path, node.Line, maxKeys)
	}
	if len(node.Content) > maxItems {
		return fmt.Errorf("%s line %d: the list has %d items, and the limit is %d", d.path, node.Line, len(node.Content), maxItems)
	}
	lines := map[string]int{} // of each key
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if first, repeated := lines[child.Value]; repeated {
				key, _, _ := strings.Cut(child.Value, ":") // the rest may be a mistyped password
				return fmt.Errorf("%s line %d: mapping key %q already defined at line %d", d.path, child.Line, key, first)
			}
			lines[child.Value] = child.Line
		}
		if err := d.checkSizes(child); err != nil {
			return err
		}
	}
	return nil
}

// lowerKeys puts the keys in lower case, and returns the document's text with them so.
// The decoder is strict only about text, and every line must keep its number.
func (d *document) lowerKeys(data []byte) []byte {
	if !utf8.Valid(data) {
		return data
	}
	var lines [][]rune
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		lines = append(lines, []rune(line))
	}
	var lower func(*yaml.Node)
	lower = func(node *yaml.Node) {
		for i, child := range node.Content {
			if lower(child); node.Kind != yaml.MappingNode || i%2 == 1 || child.Kind != yaml.ScalarNode || child.Line > len(lines) {
				continue
			}
			line, key := lines[child.Line-1], []rune(child.Value)
			for _, at := range []int{child.Column - 1, child.Column} { // the second is behind a quote
				if at+len(key) <= len(line) && slices.Equal(line[at:at+len(key)], key) {
					child.Value = strings.ToLower(child.Value)
					copy(line[at:], []rune(child.Value))
				}
			}
		}
	}
	lower(&d.root)
	return []byte(string(slices.Concat(lines...)))
}

// at gives an error the line of a key, which is reached through keys and list
// indexes. If the error names a key under that one, it is given that key's line.
func (d *document) at(err error, keys ...string) error {
	if err == nil {
		return nil
	}
	node, line := &d.root, 1
	if len(node.Content) > 0 {
		node = node.Content[0]
	}
	descend := func(key string) bool {
		if i, err := strconv.Atoi(key); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
			node, line = node.Content[i], node.Content[i].Line
			return true
		}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				node, line = node.Content[i+1], node.Content[i].Line
				return true
			}
		}
		return false
	}
	if !slices.ContainsFunc(keys, func(key string) bool { return !descend(key) }) && node.Kind == yaml.MappingNode {
		_ = slices.ContainsFunc(strings.Fields(err.Error()), descend)
	}
	return fmt.Errorf("%s line %d: %s: %w", d.path, line, strings.Join(keys, "."), err)
}
