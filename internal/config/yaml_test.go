package config

import (
	"strings"
	"testing"
)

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
