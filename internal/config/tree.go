package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAliasedValues is the most values that aliases may add to a config. It is just
// above the most that the YAML library accepts.
const maxAliasedValues = 1_250_000

// checker walks a syntax tree together with the Go type that it will be decoded
// into. It finds what the decoder would refuse, and unknown keys, which the
// decoder would ignore. It also puts the keys in lower case.
type checker struct {
	file *document
	*schema
	// path holds the keys that lead to the node that is being checked.
	path     []string
	problems []error
	// stopped is set after a problem that makes further checks pointless or costly.
	stopped bool
	// budget is how many more nodes may be visited.
	budget int
	// costs holds the budget that each aliased node took, so that it is checked only once.
	costs map[typedNode]int
}

type typedNode struct {
	node *yaml.Node
	t    reflect.Type
}

func (d *document) checkTree(s *schema) error {
	c := checker{file: d, schema: s, budget: countNodes(&d.root) + maxAliasedValues, costs: map[typedNode]int{}}
	c.value(d.root.Content[0], s.root)
	return errors.Join(c.problems...)
}

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}

// target returns the node that an alias refers to, or any other node itself.
func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// report records a problem at a node's line.
func (c *checker) report(node *yaml.Node, path []string, advice string) {
	if !c.stopped {
		c.problems = append(c.problems, c.file.errorAt(node.Line, path, errors.New(advice)))
		c.stopped = len(c.problems) == listedErrors
	}
}

// stop records a problem, and ends the walk.
func (c *checker) stop(node *yaml.Node, path []string, advice string) {
	c.report(node, path, advice)
	c.stopped = true
}

// visit spends one unit of the budget, and reports whether the walk may go on.
func (c *checker) visit(node *yaml.Node) bool {
	if c.budget--; c.budget < 0 {
		c.stop(node, c.path, "the aliases (*name) repeat too many values; use fewer of them")
	}
	return !c.stopped
}

// value checks that a node can be decoded into a type.
func (c *checker) value(written *yaml.Node, t reflect.Type) {
	if written.Kind == yaml.AliasNode {
		cost, checked := c.costs[typedNode{written.Alias, t}]
		if checked {
			c.budget -= cost - 1
			c.visit(written)
			return
		}
		defer func(before int) { c.costs[typedNode{written.Alias, t}] = before - c.budget }(c.budget)
	}
	if !c.visit(written) {
		return
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch node := target(written); {
	case t.Kind() == reflect.String && losesItsStart(node):
		c.report(written, c.path, "YAML drops a first word that begins with ! or &; put the value in single quotes")
	case node.Style == 0 && (strings.Contains(node.Value, " password:") || strings.Contains(node.Value, " token:")):
		c.report(written, c.path, swallowedAdvice)
	case node.Kind == yaml.ScalarNode && node.Decode(reflect.New(t).Interface()) == nil:
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		if len(node.Content) > maxItems {
			c.stop(node, c.path, fmt.Sprintf("the list has %d items, and the limit is %d", len(node.Content), maxItems))
		}
		for i := 0; i < len(node.Content) && !c.stopped; i++ {
			c.child(strconv.Itoa(i), node.Content[i], t.Elem())
		}
	case node.Kind == yaml.MappingNode && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		c.section(node, t, map[string]bool{}, map[*yaml.Node]bool{})
	case strings.Contains(node.Value, noBreakSpace) || strings.Contains(strings.Join(c.path, ""), noBreakSpace):
		c.report(written, nil, pastedAdvice)
	default:
		c.report(written, c.path, valueAdvice(node, t))
	}
}

// losesItsStart reports whether YAML took a text, such as a password, for a tag or for an anchor of nothing.
func losesItsStart(node *yaml.Node) bool {
	ownTag := node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!")
	return node.Kind == yaml.ScalarNode && (ownTag || node.Anchor != "" && node.Value == "" && node.Style == 0)
}

func (c *checker) child(key string, node *yaml.Node, t reflect.Type) {
	c.path = append(c.path, key)
	c.value(node, t)
	c.path = c.path[:len(c.path)-1]
}

// section checks a mapping, and then the mappings that its merge key (<<) brings
// in. Like the decoder, it skips a merged key that is in set already.
// Merging holds the mappings that led here, to catch one that merges itself.
func (c *checker) section(node *yaml.Node, t reflect.Type, set map[string]bool, merging map[*yaml.Node]bool) {
	if len(node.Content) > 2*maxKeys {
		c.stop(node, c.path, fmt.Sprintf("a section may have at most %d keys", maxKeys))
	}
	var merged []*yaml.Node
	lines := map[string]int{} // of this mapping's keys
	for i := 0; i < len(node.Content) && !c.stopped; i += 2 {
		node.Content[i] = lowerCase(node.Content[i])
		key, value := node.Content[i], node.Content[i+1]
		valueType, name := c.sections[t][target(key).Value], target(key).Value
		if t.Kind() == reflect.Map {
			valueType = t.Elem()
		}
		isMerge := key.Value == "<<" && key.ShortTag() == "!!merge"
		switch {
		case lines[name] > 0 && (valueType != nil || isMerge):
			c.stop(key, append(slices.Clone(c.path), name), fmt.Sprintf("the key is already on line %d; remove one of the two", lines[name]))
		case isMerge && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case isMerge:
			merged = []*yaml.Node{value}
		case set[name] || key.ShortTag() == "!!null": // the decoder skips these
			c.visit(key)
		case valueType == nil || target(key).Kind != yaml.ScalarNode:
			c.unknownKey(node, i, t)
		default:
			set[name] = true
			c.child(name, value, valueType)
		}
		lines[name] = key.Line
	}
	merging[node] = true
	for i := 0; i < len(merged) && c.visit(merged[i]); i++ {
		if other := target(merged[i]); other.Kind != yaml.MappingNode || merging[other] {
			c.stop(merged[i], c.path, "<< must be followed by an alias of another section, as in <<: *defaults")
		} else {
			c.section(other, t, set, merging)
		}
	}
	delete(merging, node)
}

// lowerCase returns a key in lower case. It changes a copy, because an alias may use the original as a value.
func lowerCase(key *yaml.Node) *yaml.Node {
	lower := strings.ToLower(key.Value)
	if key.Kind != yaml.ScalarNode || lower == key.Value {
		return key
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: lower, Line: key.Line, Column: key.Column}
}
