package trial

import "github.com/kinetrace/kinetrace/stream/message"

// Flaws counts what must never be found among stored event messages.
type Flaws struct {
	// Lost were printed and not stored. Doubled were stored again, and Disordered
	// ones did not follow the one before in their event.
	Lost, Doubled, Disordered int
	// Unended counts starts without an end.
	Unended int
}

// Audit compares the stored event messages with those that were printed.
func Audit(printed, stored []*message.Message) (f Flaws) {
	seen, open := map[string]bool{}, map[string]int{}
	for _, m := range stored {
		if seen[m.Key()] {
			f.Doubled++
			continue
		}
		if m.Seq != open[m.ID] {
			f.Disordered++
		}
		if seen[m.Key()], open[m.ID] = true, m.Seq+1; m.Type == message.End {
			delete(open, m.ID)
		}
	}
	for _, m := range printed {
		if m.Type.IsEvent() && !seen[m.Key()] {
			f.Lost++
		}
	}
	f.Unended = len(open)
	return f
}
