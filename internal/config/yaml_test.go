package config

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// oneCamera is the start of a config. What follows it is on line 4, among the camera's keys.
const oneCamera = "bundle: b\ncameras:\n  - source: rtsp://host/a\n    "

func parseRecognizer(text string) (file recognizerFile, err error) {
	_, err = parse("c.yaml", []byte(text), &file)
	return file, err
}

func inUTF16(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+text)))
	return string(data)
}

var mistakes = map[string]string{
	"labels: {waving: {min_duration: 2}}":         "line 4: cameras.0.labels.waving.min_duration: it needs a unit, such as 2s",
	"timeout: 5 seconds":                          "line 4: cameras.0.timeout: it must be a length of time",
	"timeout: 1,5s":                               "line 4: cameras.0.timeout: write a decimal point and a unit",
	"labels:\n     a:\n      threshold: 0,8":      "line 6: cameras.0.labels.a.threshold: write a decimal point",
	"labels: {a: {threshold: 0,8}}":               "line 4: cameras.0.labels.a.threshold: write a decimal point",
	"labels: {a: {threshold: 80%}}":               "line 4: cameras.0.labels.a.threshold: it must be a number",
	"fps: '12.5'":                                 "line 4: cameras.0.fps: write it without quotes",
	"rotate: 90°":                                 "line 4: cameras.0.rotate: it must be a whole number",
	"rotate: 1e30":                                "line 4: cameras.0.rotate: the number is out of range",
	"record: s3cr3t":                              "line 4: cameras.0.record: it must be true or false",
	"zones: s3cr3t":                               "line 4: cameras.0.zones: it must be a list",
	"labels: [s3cr3t]":                            "line 4: cameras.0.labels: it must be a section",
	"labels: {password:s3cr3t: 1}":                "line 4: cameras.0.labels.password…: it must be a section",
	"password: [s3cr3t]":                          "line 4: cameras.0.password: it must be one value",
	"password: !!int s3cr3t":                      "line 4: cameras.0.password: a value that begins with ! must be in quotes",
	"password: !a!s3cr3t":                         "line 4: password: a value that begins with ! must be in quotes",
	"password: *s3cr3t":                           "line 4: password: a value that begins with * must be in quotes",
	"password: &s3cr3t!":                          "line 4: password: a value that begins with * or & must be in quotes",
	"password: @s3cr3t":                           "line 4: password: a value that begins with @",
	"password: |s3cr3t":                           "line 4: password: a value that begins with | or >",
	"password: s3: cr3t":                          "line 4: password: check that the line is indented",
	"password: \"s3cr3t\n    name: a":             "line 4: password: a quote is not closed",
	"password: \"s3cr3t\n    name: \"a\"":         "line 4: password: a quote is not closed",
	"password:s3cr3t\n    name: a":                "line 4: password: put a colon and a space",
	"password s3cr3t: a":                          "line 4: cameras.0.password: put a colon and a space",
	"s3cr3t: a":                                   "line 4: unknown key at column 5 in cameras.0; the keys here are bundle, ca_file,",
	"pasword: s3cr3t":                             `line 4: unknown key "pasword" in cameras.0; did you mean "password"?`,
	"threshold: 0.8":                              `line 4: unknown key "threshold" in cameras.0; check its spelling, and that it is indented`,
	"\n  - {password: a,s3cr3t}":                  "line 5: cameras.1.password: inside { }, put a value that has a comma in quotes",
	"\n  - {password:s3cr3t}":                     "line 5: cameras.1.password: put a colon and a space",
	"\n  - {name: a,\n     user: b\n  - name: c":  "line 5: name: a [ or { is not closed",
	"\n  - source: \"C:\\Users\\v.mp4\"":          "line 5: source: inside double quotes, a backslash",
	"\n  - {name: a, source: \"D:\\m\", user: b}": "line 5: source: inside double quotes, a backslash",
	"name: a\n    user: b\n   record: true":       "line 6: record: check that the line is indented",
	"name: a\n      record: true":                 "line 5: record: check that the line is indented",
	"<<: s3cr3t":                                  "line 4: cameras.0: << must be followed by an alias",
	"<<: &s3cr3t {<<: *s3cr3t}":                   "line 4: cameras.0: << must be followed by an alias",
	"name:\u00a0a\n\n    user: b":                 "line 4: name: it begins with a tab or a ``` fence, or has a no-break space",
	"name: \x01":                                  "line 4: name: it has an invisible control character",
}

func TestAMistakeIsExplainedWithItsLineAndKey(t *testing.T) {
	for mistake, want := range mistakes {
		text := oneCamera + mistake + "\nlog: {level: info}\n"
		for _, text := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), inUTF16(text)} {
			if _, err := parseRecognizer(text); err == nil || !strings.HasPrefix(err.Error(), "c.yaml "+want) || strings.Contains(err.Error(), "cr3t") {
				t.Errorf("%q gives %v, want %s", mistake, err, want)
			}
		}
	}
	for text, want := range map[string]string{
		`bundle: "C:\Users\b"`:                                      "line 1: bundle: inside double quotes",
		oneCamera + "name: caf\xe9 bar\n":                           "line 4: name: the file is not in UTF-8",
		strings.Repeat("#\n", maxSearchedBytes) + "bundle: @s3cr3t": fmt.Sprint("at or after line ", maxSearchedBytes+1),
	} {
		if _, err := parseRecognizer(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %s", text, err, want)
		}
	}
}

// checkWording fails a test if an error lacks its file and line, or has jargon.
func checkWording(t rapid.TB, err error) {
	for line := range strings.Lines(err.Error()) {
		if !strings.HasPrefix(line, "c.yaml line ") {
			t.Fatalf("no file and line in %q", line)
		}
		for _, jargon := range []string{"yaml:", "unmarshal", "!!", "float64", "time.Duration", "config.", "mapping", "scalar"} {
			if strings.Contains(line, jargon) {
				t.Fatalf("jargon in %q", line)
			}
		}
	}
}

func TestNoErrorQuotesAPasswordWhereverItIsTyped(t *testing.T) {
	pieces := strings.Split(`s3cr3t|s3cr3t|s3cr3t|password|timeout|zones|record|fps|: |: |:|,| |{|}|[|]|"|'|\|*|&|!|!!int |!!binary |<<: |? |- |%|@|#|=`+"|\n|\n    |\t", "|")
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			if _, err := parseRecognizer(oneCamera + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 9).Draw(t, "pieces"), "")); err != nil {
				if checkWording(t, err); strings.Contains(err.Error(), "s3cr") {
					t.Fatal(err)
				}
			}
		}
	})
}

func TestAnchorsAliasesAndMergeKeysGiveTheValuesWrittenOut(t *testing.T) {
	want, err := parseRecognizer("cameras:\n- {name: a, user: u, timeout: 5s, labels: {x: {}}}\n- {name: b, user: u, timeout: 5s, password: u, record: true, labels: {x: {}}}\n")
	if err != nil || want.Cameras[1].Timeout != 5*time.Second {
		t.Fatal(want, err)
	}
	// A merged value that is overridden is never decoded, so it may be of any type.
	const text = "cameras:\n- &a {Name: a, user: &u u, timeout: 5s, labels: {X: {}}}\n- {<<: [*a, {record: yes, timeout: 5}], name: b, password: *u}\n---\n"
	for _, text := range []string{text, inUTF16(text)} {
		if got, err := parseRecognizer(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestStructTagsDecideWhichKeysAreKnown(t *testing.T) {
	type inner struct{ Deep int }
	type middle struct {
		Inner inner `yaml:",inline"`
	}
	var dst struct {
		middle  `yaml:",inline"`
		Renamed int `yaml:"other,omitempty"`
		Hidden  int `yaml:"-"`
	}
	if _, err := parse("c.yaml", []byte("deep: 1\nother: 2"), &dst); err != nil || dst.Inner.Deep != 1 || dst.Renamed != 2 {
		t.Errorf("got %+v, %v", dst, err)
	}
	for _, key := range []string{"hidden", "'-'", "renamed", "inner", "middle"} {
		if _, err := parse("c.yaml", []byte(key+": 1"), &dst); err == nil || !strings.Contains(err.Error(), "unknown key") {
			t.Errorf("%s gives %v", key, err)
		}
	}
}

func TestAnAliasBombIsRefusedInLittleMemory(t *testing.T) {
	many := func(item string) string { return strings.Repeat(item+",", 5000) }
	merges := "cameras:\n- &a0 {name: a}\n"
	for i := range 60 {
		merges += fmt.Sprintf("- &a%d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for name, text := range map[string]string{
		"lists":  "cameras: [{masks: [&p [&c [" + many("0") + "]," + many("*c") + "]," + many("*p") + "]}]",
		"merges": merges,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := parseRecognizer(text)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "aliases") || allocated > 50<<20 {
			t.Errorf("%s: %v, after allocating %d MB", name, err, allocated>>20)
		}
	}
}

func TestPastedIndentationIsNamedWithItsLine(t *testing.T) {
	for _, line := range []string{"\tb: 1", "\u00a0\u00a0b: 1", "  \tb: 1", "```", "  b:\u00a01"} {
		var dst map[string]map[string]int
		if _, err := parse("x.yaml", []byte("a:\n"+line+"\n"), &dst); err == nil || !strings.Contains(err.Error(), "x.yaml line 2: it begins with a tab") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func TestAFloodOfMistakesGivesAFewLines(t *testing.T) {
	for want, text := range map[int]string{
		1:            strings.Repeat("- {"+strings.Repeat("a: 1, ", maxKeys)+"}\n", 20),
		listedErrors: strings.Repeat("- {b: 1}\n", 500),
	} {
		var dst []struct{ A int }
		if _, err := parse("x.yaml", []byte(text), &dst); err == nil || strings.Count(err.Error(), "x.yaml line") != want {
			t.Errorf("got %.200v, want %d lines", err, want)
		}
	}
}
