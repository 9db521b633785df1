package dataset

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A column is one of the manifest's fields.
type column int

const (
	pathColumn column = iota
	labelColumn
	startColumn
	endColumn
	groupColumn
	boxColumn
	durationColumn // last, since it is read and never written
	columnCount
)

func (c column) isTime() bool { return c == startColumn || c == endColumn || c == durationColumn }

var columnNames = [columnCount]string{"path", "label", "start", "end", "group", "box", "duration"}

// The words of headings, in lower case and without accents. docs/data.md lists the main ones.
var (
	synonyms = [columnCount][]string{
		pathColumn: strings.Fields("path file video clip media movie recording pfad datei fichier chemin archivo ruta arquivo bestand"),
		labelColumn: strings.Fields("label behavior behaviour action activity class category event annotation gesture " +
			"verhalten aktion aktivitat klasse kategorie comportement activite classe etiquette etiqueta accion clase"),
		startColumn:    strings.Fields("start starts tstart begin beginning onset from in anfang anfangs beginn von debut inicio inizio"),
		endColumn:      strings.Fields("end ends tend stop finish offset to until out ende bis fin fim fine einde"),
		groupColumn:    strings.Fields("group subject participant person performer gruppe proband groupe sujet grupo sujeto"),
		boxColumn:      {"box"},
		durationColumn: strings.Fields("duration dur length dauer lange duree duracion duracao durata duur"),
	}
	// fillers may stand around a synonym, as in "Media file name".
	fillers = [columnCount][]string{
		pathColumn:     strings.Fields("name path file video media clip source full pfad datei"),
		labelColumn:    strings.Fields("name label class"),
		startColumn:    timeFillers,
		endColumn:      timeFillers,
		groupColumn:    strings.Fields("id name no nr number code"),
		durationColumn: timeFillers,
	}
	secondsWords = strings.Fields("time in s sec secs seconds")
	timeFillers  = append(strings.Fields("t second timestamp at point clip segment temporal event action zeit sek sekunden"), secondsWords...)
	// partners maps an ambiguous word to the word that must head another column for it to count as
	// a time. For example, "offset" is an end beside "onset", but beside "start" it may be a shift
	// of all times.
	partners = map[string]string{"offset": "onset", "in": "out", "out": "in"}
	// prepositions suggest a time only if the heading's other words are time words.
	prepositions = strings.Fields("in out from to von bis")
	// timeWords suggest times that cannot be used: they are in other units, or are neither a start
	// nor an end.
	timeWords = strings.Fields("t ts tc time times timestamp timestamps timecode frame s sec secs second seconds " +
		"ms msec millis milliseconds minute minutes range interval span zeit temps tiempo")
	// measureWords show that a heading describes the whole video, as in "Total time" and "frame
	// rate".
	measureWords = strings.Fields("total rate fps count width height size processing")
	// wholeVideoWords show that a duration is that of the whole video, as in "Media duration".
	wholeVideoWords = strings.Fields("video media file observation")
	// idWords head columns of identifiers, which may look like ranges: "1-2".
	idWords = strings.Fields("id index idx no nr number num row fold split version date age camera cam zone actor annotator " +
		"subject participant person class label category")
	// plainNumberWords head columns of numbers that are not times.
	plainNumberWords = strings.Fields("confidence conf score probability prob weight quality rating " +
		"x y w h xmin ymin xmax ymax left top right bottom n frames bytes bitrate year day take trial session scene")
	// lookalikes begin headings that may be meant as a group or a box.
	lookalikes = [columnCount][]string{groupColumn: {"group", "groups"}, boxColumn: {"box", "bbox", "boxes"}}

	knownWords = slices.Sorted(slices.Values(slices.Concat(slices.Concat(synonyms[:]...), slices.Concat(fillers[:]...), timeWords)))

	wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pL+|\d+|%`)
	// clockFormat matches a format hint in a heading, such as "mm:ss", for the clock times that
	// parseTime reads.
	clockFormat = regexp.MustCompile(`(?i)\b(h+:)?m+:s+([.,]\w+)?`)
)

// maxHeadingBytes limits the work spent on a line that is not a header.
const maxHeadingBytes = 200

// heading is the top cell of a column.
type heading struct {
	text  string
	words []string
}

func newHeading(text string) heading {
	h := heading{text: trim(text)}
	if len(h.text) > maxHeadingBytes {
		return h
	}
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(clockFormat.ReplaceAllString(text, "")))
	for _, word := range wordPattern.FindAllString(plain, -1) {
		h.words = append(h.words, splitCompound(strings.ToLower(word))...)
	}
	return h
}

// splitCompound cuts a word such as "filename" into the two known words that it joins.
func splitCompound(word string) []string {
	known := func(word string) bool {
		_, found := slices.BinarySearch(knownWords, word)
		return found
	}
	for i := 2; i <= len(word)-2; i++ {
		if known(word[:i]) && known(word[i:]) && !known(word) {
			return []string{word[:i], word[i:]}
		}
	}
	return []string{word}
}

func (h heading) hasAny(words []string) bool {
	return slices.ContainsFunc(h.words, func(word string) bool { return slices.Contains(words, word) })
}

// hasOnly reports whether all of the heading's words but the one at index skip are among words.
func (h heading) hasOnly(words []string, skip int) bool {
	for i, word := range h.words {
		if i != skip && !slices.Contains(words, word) {
			return false
		}
	}
	return true
}

// isCanonical reports whether text is the column's standard name, which takes precedence over its
// synonyms.
func (c column) isCanonical(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '%' })
	if c.isTime() {
		words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(secondsWords, word) })
	}
	return len(words) == 1 && words[0] == columnNames[c]
}

// synonym returns the word by which the heading names the column, or "".
func (h heading) synonym(c column) string {
	if c.isCanonical(h.text) {
		return columnNames[c]
	}
	for i, word := range h.words {
		if word == "in" && i > 0 && i < len(h.words)-1 {
			continue // as in "time in seconds"
		}
		if slices.Contains(synonyms[c], word) && h.hasOnly(fillers[c], i) {
			return word
		}
	}
	return ""
}

func (h heading) names(c column) bool { return h.synonym(c) != "" }

// resembles reports whether the heading may be meant as the column, perhaps in another unit or form.
func (h heading) resembles(c column) bool {
	if !c.isTime() {
		return len(h.words) > 0 && slices.Contains(lookalikes[c], h.words[0])
	}
	if c == durationColumn && h.describesVideo() {
		return false
	}
	for i, word := range h.words {
		if slices.Contains(synonyms[c], word) && (!slices.Contains(prepositions, word) || h.hasOnly(timeWords, i)) {
			return true
		}
	}
	return h.names(c)
}

// describesVideo reports whether the heading is about a whole video's length, rate or size.
func (h heading) describesVideo() bool {
	return h.hasAny(measureWords) || h.hasAny(wholeVideoWords) && h.hasAny(synonyms[durationColumn])
}

// suggestsTimes reports whether the heading is about times within a video.
func (h heading) suggestsTimes() bool {
	return h.resembles(startColumn) || h.resembles(endColumn) || h.resembles(durationColumn) ||
		h.hasAny(timeWords) && !h.describesVideo()
}

// isNumbered reports whether the heading is one of a series, as "start 2" is.
func (h heading) isNumbered() bool {
	return len(h.words) > 1 && hasDigit(h.words[len(h.words)-1])
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
