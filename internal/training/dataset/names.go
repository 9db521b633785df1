package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/kinetrace/kinetrace/stream/message"
)

// trim removes the spaces and invisible marks that pasting leaves around text.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// cleanName normalises the spaces and accents of a label or group.
func cleanName(kind, name string) (string, error) {
	name = norm.NFC.String(strings.Join(strings.Fields(trim(name)), " "))
	switch {
	case len(name) > MaxNameBytes:
		return "", fmt.Errorf("the %s %.40q... is longer than the limit of %d bytes", kind, name, MaxNameBytes)
	case strings.ContainsRune(name, unicode.ReplacementChar):
		return "", fmt.Errorf("the %s %q is not UTF-8 text; %s", kind, name, saveAsUTF8)
	case strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("the %s %q holds a control character; type it again", kind, name)
	}
	return name, nil
}

// cleanLabel is cleanName with the rules for reserved labels.
func cleanLabel(label string) (string, error) {
	label, err := cleanName("label", label)
	if err != nil {
		return "", err
	}
	switch key := nameKey(label); key {
	case "":
		return "", fmt.Errorf("the label is empty; name the action, or write %s", Background)
	case message.Idle, message.Unknown:
		return "", fmt.Errorf("the label %q is reserved for the recognizer's own use; choose another, or %s for what must raise no event", label, Background)
	case Background:
		return Background, nil
	}
	return label, nil
}

// nameKey is equal for names that differ only in letter case, letter width, spaces or a final full stop.
func nameKey(name string) string {
	return cases.Fold().String(strings.TrimRight(strings.ReplaceAll(norm.NFKC.String(name), " ", ""), "."))
}

// spellings remembers how each name was first written. A second spelling is an error, because only
// the user knows whether it is a typo or a different name.
type spellings map[string]spelling

type spelling struct{ name, place string }

// add records a name. Labels may differ in letter case, and groups may not: two people can have
// the initials AB and Ab.
func (s spellings) add(kind, name, place string, anyCase bool) error {
	key := nameKey(name)
	first, seen := s[key]
	switch {
	case !seen:
		s[key] = spelling{name, place}
	case first.name == name, anyCase && cases.Fold().String(first.name) == cases.Fold().String(name):
	default:
		return fmt.Errorf("the %s %q differs from %q (%s) only in letter case, spaces or a full stop; spell them alike, or give them distinct names",
			kind, name, first.name, first.place)
	}
	return nil
}

// unifyLabels gives the rows whose labels differ only in letter case the commonest spelling. It
// returns the labels, sorted, and a note for each spelling that it replaced.
func unifyLabels(videos []*draft) (labels, notes []string) {
	uses := map[string]int{}
	for _, video := range videos {
		for _, row := range video.Rows {
			uses[row.Label]++
		}
	}
	// Among equally common spellings, lower case comes first.
	commonestFirst := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(b, a)) })
	byKey, chosen := map[string]string{}, map[string]string{}
	for _, label := range commonestFirst {
		key := nameKey(label)
		byKey[key] = cmp.Or(byKey[key], label)
		if chosen[label] = byKey[key]; chosen[label] != label {
			notes = append(notes, fmt.Sprintf("the label %q is read as %q", label, chosen[label]))
		}
	}
	for _, video := range videos {
		for i, row := range video.Rows {
			video.Rows[i].Label = chosen[row.Label]
		}
	}
	return slices.Sorted(maps.Values(byKey)), notes
}

// Label normalises a typed label as a data set would. If it differs from a known label only in
// letter case, spaces or a final full stop, Label returns the known one.
func Label(typed string, known []string) (string, error) {
	label, err := cleanLabel(typed)
	if err != nil {
		return "", err
	}
	for _, other := range known {
		if nameKey(other) == nameKey(label) {
			return other, nil
		}
	}
	return label, nil
}
