// Package config reads the programs' YAML files. An unknown key or a bad value
// is an error that gives its line and says what to write. A mistyped password can
// end up anywhere in a file, so errors about a file's form never quote its text.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/stream/fleet"
)

const (
	// MaxBytes is the size of the largest config.
	MaxBytes = 4 << 20
	// maxKeys is the most keys in one section. The largest has a key for each label.
	maxKeys = 1000
	// maxItems is the most items in one list. The longest is the list of cameras.
	maxItems = fleet.MaxCameras
	// listedErrors is the most mistakes that are reported at once.
	listedErrors = 30
)

// document is a config's syntax tree, which knows the line of each key.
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

// readAtMost reads a file up to a limit, so that it is safe on a pipe or an endless device.
func readAtMost(path string, bytes int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, bytes))
}

// parse decodes a file's content over the defaults in dst.
func parse[T any](path string, data []byte, dst *T) (*document, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: a config may have at most %d MB", path, MaxBytes>>20)
	}
	d, s := &document{path: path}, newSchema(reflect.TypeFor[T]())
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&d.root); errors.Is(err, io.EOF) {
		return d, nil
	} else if err != nil {
		return nil, d.syntaxError(data, err, s)
	}
	if err := d.checkTree(s); err != nil {
		return nil, err
	}
	// The library's message can quote a value. After checkTree, little is left for it to refuse.
	if d.root.Decode(dst) != nil {
		return nil, d.errorAt(d.root.Line, nil, errors.New("the aliases (*name) from here on repeat too much, or a tag (!name) does not fit its value; write the values out"))
	}
	if next := new(yaml.Node); decoder.Decode(next) == nil && next.Content[0].Tag != "!!null" {
		return nil, d.errorAt(next.Line, nil, errors.New("a second document would be ignored; remove the ---"))
	}
	return d, nil
}

// errorAt prefixes an error with the file, a line and the path of a key, if there is one.
func (d *document) errorAt(line int, keys []string, err error) error {
	if len(keys) == 0 {
		return fmt.Errorf("%s line %d: %w", d.path, line, err)
	}
	return fmt.Errorf("%s line %d: %s: %w", d.path, line, keyPath(keys), err)
}

// keyPath joins keys with dots. The user chooses some keys, such as labels, and one
// like "password:secret" is a typing mistake, so each is cut off at any punctuation.
func keyPath(keys []string) string {
	shown := slices.Clone(keys)
	for i, key := range keys {
		if end := strings.IndexFunc(key, func(r rune) bool { return !isKeyRune(r) && r != ' ' }); end >= 0 {
			shown[i] = key[:end] + "…"
		}
	}
	return strings.Join(shown, ".")
}

func isKeyRune(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || r == '_' || r == '-'
}

// at prefixes an error with the line and path of a key. The path is made of keys and
// list indexes. If the error's text names a key under that one, that key's line is used.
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
	if hasSwallowedSecret(node) {
		err = errors.New(swallowedAdvice)
	}
	return d.errorAt(line, keys, err)
}

const swallowedAdvice = "the value runs on into a password or token; check the next line's indentation, and put a space after its colon"

// hasSwallowedSecret reports whether a value has taken in a line like "password:secret".
// YAML joins such a line to the value above if it is indented further, and an
// error about that value may quote it.
func hasSwallowedSecret(node *yaml.Node) bool {
	words := strings.FieldsFunc(strings.ToLower(node.Value), func(r rune) bool { return r == ' ' || r == ':' || r == '=' })
	return node.Style == 0 && len(words) > 2 && slices.ContainsFunc(words[1:len(words)-1], func(word string) bool { return word == "password" || word == "token" })
}
