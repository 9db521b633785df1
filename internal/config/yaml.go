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

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest config.
const MaxBytes = 4 << 20

// document is a config that has been parsed, and knows the lines of its keys.
type document struct {
	path string
	root yaml.Node
}

// read decodes a file over the defaults in dst.
func read[T any](path string, dst *T) (*document, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return parse(path, data, dst)
}

var (
	// What follows a colon in a key, and an anchor's name, may be a mistyped password.
	unknownKey = regexp.MustCompile(`(?s)field ([^:=]*).* not found in type .*`)
	// pasted matches a line that is indented or fenced as text from a web page is.
	pasted     = regexp.MustCompile("(?m)^ *([\t\u00a0][ \t\u00a0]*[^\\s#]|```)")
	anchorName = regexp.MustCompile(`unknown anchor '.*' referenced`)
	wrongType  = regexp.MustCompile("cannot unmarshal !!(\\w+)( `.*`)? into (.*)")
)

func parse[T any](path string, data []byte, dst *T) (*document, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a config may have at most %d MB", path, MaxBytes>>20)
	}
	if at := pasted.FindIndex(data); at != nil {
		return nil, fmt.Errorf("%s line %d: it begins with a tab, a no-break space or a ``` fence, which YAML does not take; indent with spaces",
			path, 1+bytes.Count(data[:at[0]], []byte("\n")))
	}
	d := &document{path: path}
	if err := yaml.Unmarshal(data, &d.root); err != nil {
		text := anchorName.ReplaceAllString(err.Error(), "a value that begins with * must be in quotes, or name an anchor")
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(text, "yaml: "))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(dst)
	if wrong := new(yaml.TypeError); errors.As(err, &wrong) {
		var problems []error
		for _, text := range wrong.Errors {
			text = unknownKey.ReplaceAllString(text, `unknown key "$1"; keys are in lower case, and indented under their section`)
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
