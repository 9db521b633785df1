package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	noBreakSpace = "\u00a0"
	// pastedAdvice is for the marks of text that was copied from a web page or a chat.
	pastedAdvice = "it begins with a tab or a ``` fence, or has a no-break space, which YAML does not take; use plain spaces"
	commaAdvice  = "write a decimal point and no comma, as in 0.8"
	tagAdvice    = "a value that begins with ! must be in quotes"
)

// valueAdvice says what to write in place of a value that does not fit its type. It never quotes the value.
func valueAdvice(node *yaml.Node, t reflect.Type) string {
	_, notNumber := strconv.ParseFloat(strings.Replace(node.Value, ",", ".", 1), 64)
	value, hasComma := reflect.Zero(t), strings.Contains(node.Value, ",")
	switch isDuration := t == reflect.TypeFor[time.Duration](); {
	case t.Kind() == reflect.Slice:
		return `it must be a list: begin each item's line with "- ", or write [a, b]`
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return `it must be a section of "key: value" lines, with a space after each colon`
	case t.Kind() == reflect.String && node.Kind == yaml.ScalarNode:
		return tagAdvice
	case t.Kind() == reflect.String:
		return `it must be one value, not a list or a section; put it in quotes if it begins with [, { or "- "`
	case isDuration && notNumber == nil && !hasComma:
		return "it needs a unit, such as 2s, 5m or 24h"
	case isDuration && hasComma:
		return "write a decimal point and a unit, as in 1.5s"
	case isDuration:
		return "it must be a length of time in ms, s, m or h, with no space before the unit, such as 2s or 1h30m"
	case node.Kind == yaml.ScalarNode && node.Style != 0 && (&yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}).Decode(reflect.New(t).Interface()) == nil && node.Value != "":
		return "write it without quotes"
	case t.Kind() == reflect.Bool:
		return "it must be true or false"
	case value.CanFloat() && notNumber == nil && hasComma:
		return commaAdvice
	case value.CanFloat():
		return "it must be a number with no unit, such as 0.8"
	case notNumber == nil && !hasComma:
		return "the number is out of range"
	}
	return "it must be a whole number with no unit or separator, such as 100"
}

// unknownKey reports the key at an index of a mapping's content. An unknown key may be
// part of a password, so it is quoted only if it is nearly the same as a real key.
func (c *checker) unknownKey(section *yaml.Node, index int, t reflect.Type) {
	key, value, keys := section.Content[index], section.Content[index+1], c.sections[t]
	name := target(key).Value
	word := name
	if end := strings.IndexFunc(name, func(r rune) bool { return !isKeyRune(r) }); end >= 0 {
		word = name[:end]
	}
	in := ""
	if len(c.path) > 0 {
		in = " in " + keyPath(c.path)
	}
	// Inside { }, a comma ends a value, and the rest of the value becomes a key that has none.
	afterComma := section.Style&yaml.FlowStyle != 0 && index > 0 && value.ShortTag() == "!!null" && value.Value == ""
	switch near := nearest(name, keys); {
	case strings.Contains(name, noBreakSpace):
		c.report(key, nil, pastedAdvice)
	case keys[word] != nil:
		c.report(key, append(slices.Clone(c.path), word), "put a colon and a space between the key and its value")
	case afterComma:
		c.splitValue(section, index, keys)
	case near != "" && word == name:
		c.report(key, nil, fmt.Sprintf("unknown key %q%s; did you mean %q?", name, in, near))
	case nearest(name, c.keys) != "" && word == name:
		c.report(key, nil, fmt.Sprintf("unknown key %q%s; check its spelling, and that it is indented under its section", name, in))
	case len(keys) == 0:
		c.report(key, c.path, "a key must be a name, not a list or a section")
	default:
		c.report(key, nil, fmt.Sprintf("unknown key at column %d%s; the keys here are %s", key.Column, in, strings.Join(slices.Sorted(maps.Keys(keys)), ", ")))
	}
}

// splitValue reports a key without a value inside { }, at the real key that comes before it.
func (c *checker) splitValue(section *yaml.Node, index int, keys map[string]reflect.Type) {
	key, path := section.Content[index], slices.Clone(c.path)
	advice := "inside { }, put a value that has a comma in quotes, and give every key a value"
	if before := section.Content[index-2].Value; keys[before] != nil {
		path = append(path, before)
		if keys[before].Kind() != reflect.String && section.Content[index-1].ShortTag() == "!!int" && strings.IndexAny(key.Value, "0123456789") == 0 {
			advice = commaAdvice
		}
	}
	c.report(key, path, advice)
}
