package main

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

func TestEveryExampleShowsItsActionAndItsRowsNeverOverlap(t *testing.T) {
	for _, e := range examples() {
		own, shown, end := e.Performances[0].Action.Label(), 0, 0.0
		if !slices.Contains(teachable, own) {
			own = dataset.Background
		}
		rows := e.rows(teachable)
		for _, row := range rows {
			if row.Start < end {
				t.Errorf("%s has rows that overlap: %+v", e.name, rows)
			}
			if end = row.End; row.Label == own {
				shown++
			}
		}
		if shown != 1 {
			t.Errorf("%s has the rows %+v", e.name, rows)
		}
	}
}

func TestWhoeverHasLainDownIsLabelledLying(t *testing.T) {
	e := example{Scene: scene.Home(scene.LyingDown, 1, image.Pt(160, 120))}
	rows := e.rows([]string{"lying"})
	if len(rows) != 2 || rows[0].Label != dataset.Background || rows[1].Label != "lying" || rows[0].End != rows[1].Start || rows[1].End < e.Seconds-0.05 {
		t.Errorf("a clip of %.2f s has the rows %+v", e.Seconds, rows)
	}
}

func TestALabelThatTheSetLacksIsRefused(t *testing.T) {
	if err := write(t.Context(), t.TempDir(), nil, []string{"fall"}); err == nil || !strings.Contains(err.Error(), "falling") {
		t.Errorf("got %v, want an error that lists the labels", err)
	}
}

func TestExamplesAreTheSameEachTimeAndUntaughtActionsAreBackground(t *testing.T) {
	var videos [2][]byte
	for i := range videos {
		dir, all := t.TempDir(), examples()
		fall := slices.IndexFunc(all, func(e example) bool { return e.Performances[0].Action == scene.Falling })
		if err := write(t.Context(), dir, []example{all[0], all[fall]}, []string{"walking"}); err != nil {
			t.Fatal(err)
		}
		set, err := dataset.Load(filepath.Join(dir, "labels.csv"))
		if err != nil {
			t.Fatal(err)
		}
		if want := []string{"background", "walking"}; !slices.Equal(set.Labels, want) {
			t.Errorf("got the labels %q, want %q", set.Labels, want)
		}
		if videos[i], err = os.ReadFile(filepath.Join(dir, all[0].name+".mp4")); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(videos[0], videos[1]) {
		t.Error("an example differs when it is written again")
	}
}
