package web

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/kinetrace/kinetrace/internal/examples"
	"github.com/kinetrace/kinetrace/internal/journal"
)

func (p *Page) getEvents(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if err != nil || limit < 1 {
		return refuse(http.StatusBadRequest, "limit must be a whole number from 1 up")
	}
	var body struct {
		Events []journal.Event `json:"events"`
		Labels []string        `json:"labels"`
	}
	body.Events, body.Labels = p.journal.List(journal.Filter{Camera: query.Get("camera"), Label: query.Get("label")}, limit)
	return reply(w, http.StatusOK, body)
}

func (p *Page) getEventMedia(w http.ResponseWriter, r *http.Request) error {
	_, video, err := p.journal.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	return serveMedia(w, r, video)
}

// postCorrection copies an event's clip to the examples, where retention cannot reach it.
func (p *Page) postCorrection(w http.ResponseWriter, r *http.Request) error {
	body, err := read[labelled](w, r)
	if err != nil {
		return err
	}
	e, video, err := p.journal.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	if e.Clip != journal.Ready {
		return refuse(http.StatusConflict, "the event has no clip to learn from; a camera keeps them with 'record: true'")
	}
	addition := examples.Addition{Path: video, Label: body.Label, Key: e.ID}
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
