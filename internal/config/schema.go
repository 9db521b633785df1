package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// schema holds the keys that a config may have, as the yaml tags of its Go type give them.
type schema struct {
	root reflect.Type
	// sections maps each struct type to its keys, and each key to its value's type.
	sections map[reflect.Type]map[string]reflect.Type
	// keys holds the keys of all sections. These are safe to quote in an error.
	keys map[string]reflect.Type
}

func newSchema(root reflect.Type) *schema {
	s := &schema{root: root, sections: map[reflect.Type]map[string]reflect.Type{}, keys: map[string]reflect.Type{}}
	s.add(root)
	return s
}

// add records every section within a type, and returns the type's own keys if it has any.
func (s *schema) add(t reflect.Type) map[string]reflect.Type {
	if k := t.Kind(); k == reflect.Pointer || k == reflect.Slice || k == reflect.Map {
		return s.add(t.Elem())
	}
	if t.Kind() != reflect.Struct || s.sections[t] != nil {
		return s.sections[t]
	}
	keys := map[string]reflect.Type{}
	s.sections[t] = keys
	for field := range t.Fields() {
		tag := field.Tag.Get("yaml")
		if tag == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(tag, ",")
		if inner := s.add(field.Type); strings.Contains(options, "inline") {
			maps.Copy(keys, inner)
		} else {
			keys[cmp.Or(name, strings.ToLower(field.Name))] = field.Type
		}
	}
	maps.Copy(s.keys, keys)
	return keys
}

// nearest returns the key that a word is probably a misspelling of, or "".
func nearest(word string, keys map[string]reflect.Type) string {
	best, fewest := "", min(2, len(word)/3)+1
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if len(word) >= len(key)+fewest {
			continue
		}
		if edits := editDistance(word, key); edits < fewest {
			best, fewest = key, edits
		}
	}
	return best
}

// editDistance counts the bytes to insert, delete or replace to turn a into b (Levenshtein).
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
