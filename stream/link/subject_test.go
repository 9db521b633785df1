package link_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/stream/link"
)

func TestOverlapMatchesWhatAServerMatchesWithBoth(t *testing.T) {
	words := func(t *rapid.T, from ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 1, 3).Draw(t, "words"), ".")
	}
	pattern := func(t *rapid.T) string {
		return words(t, "a", "b", "*") + rapid.SampledFrom([]string{"", ".>"}).Draw(t, "tail")
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b, subject := pattern(t), pattern(t), words(t, "a", "b")
		inA, both := server.SubjectMatchesFilter(subject, a), link.Overlap(a, b)
		if want := inA && server.SubjectMatchesFilter(subject, b); want != (both != "" && server.SubjectMatchesFilter(subject, both)) || inA != link.Covers(a, subject) {
			t.Errorf("%s and %s overlap in %q, which is wrong for %s", a, b, both, subject)
		}
	})
}
