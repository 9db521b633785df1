package detect

import (
	"slices"

	"github.com/kinetrace/kinetrace/stream/observe"
)

// perActor keeps a sliding window for each actor, and reuses those of actors who have gone.
type perActor[W any] struct {
	active []actorsWindow[W]
	spare  []*W
}

type actorsWindow[W any] struct {
	actor  int
	window *W
}

// keep frees the windows of the actors that are not among the motions. After a gap it frees all.
func (p *perActor[W]) keep(motions []observe.Motion, gap bool) {
	p.active = slices.DeleteFunc(p.active, func(a actorsWindow[W]) bool {
		gone := gap || !slices.ContainsFunc(motions, func(m observe.Motion) bool { return m.Actor == a.actor })
		if gone {
			p.spare = append(p.spare, a.window)
		}
		return gone
	})
}

// of returns an actor's window. If isNew is true, the window is zero or was another actor's, and the
// caller must reset it.
func (p *perActor[W]) of(actor int) (w *W, isNew bool) {
	for _, a := range p.active {
		if a.actor == actor {
			return a.window, false
		}
	}
	if last := len(p.spare) - 1; last >= 0 {
		w, p.spare = p.spare[last], p.spare[:last]
	} else {
		w = new(W)
	}
	p.active = append(p.active, actorsWindow[W]{actor, w})
	return w, true
}
