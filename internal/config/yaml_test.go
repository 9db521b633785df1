package config

import (
	"strings"
	"testing"
)

func TestPastedIndentationIsNamedWithItsLine(t *testing.T) {
	for _, line := range []string{"\tb: 1", "\u00a0\u00a0b: 1", "  \tb: 1", "```"} {
		var dst map[string]map[string]int
		if _, err := parse("x.yaml", []byte("a:\n"+line+"\n"), &dst); err == nil || !strings.Contains(err.Error(), "x.yaml line 2: it begins with a tab") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}
