package web

import (
	"cmp"
	"math"
	"net/http"
	"strconv"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
)

func (p *Page) getEvents(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if err != nil || limit < 1 {
		return refuse(http.StatusBadRequest, "limit must be a whole number from 1 up")
	}
	var body struct {
		Events []eventlog.Event `json:"events"`
		Labels []string         `json:"labels"`
	}
	body.Events, body.Labels = p.journal.List(eventlog.Filter{Camera: query.Get("camera"), Label: query.Get("label")}, limit)
	return reply(w, http.StatusOK, body)
}

func (p *Page) getEventMedia(w http.ResponseWriter, r *http.Request) error {
	e, err := p.journal.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	if e.Clip != eventlog.Ready {
		return refuse(http.StatusNotFound, "the event has no clip that is ready")
	}
	video, poster := p.journal.Files(e)
	return serveMedia(w, r, video, poster)
}

// postCorrection cuts an event's clip out of its video for the examples, where retention cannot reach it.
func (p *Page) postCorrection(w http.ResponseWriter, r *http.Request) error {
	body, err := read[labelled](w, r)
	if err != nil {
		return err
	}
	e, err := p.journal.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	if e.Clip != eventlog.Ready {
		return refuse(http.StatusConflict, "the event has no clip to learn from; a camera keeps them with 'record: true'")
	}
	video, _ := p.journal.Files(e)
	made, err := p.scratch.Cut(r.Context(), video, []clips.Range{{Start: e.ClipStart, End: cmp.Or(e.ClipEnd, math.Inf(1))}})
	if err != nil {
		return err
	}
	defer made[0].Remove()
	if err := made[0].CheckLength(); err != nil {
		return err
	}
	addition := teach.Addition{Path: made[0].Path, Label: body.Label, Key: e.ID}
	if e.Box[2] > 0 && e.Box[3] > 0 {
		addition.Box = &e.Box
	}
	added, err := p.add(addition)
	if err != nil {
		return err
	}
	p.journal.Correct(e.ID, added[0].Label)
	return reply(w, http.StatusCreated, added[0])
}
