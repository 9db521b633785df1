package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

func TestEveryExampleShowsItsAction(t *testing.T) {
	for _, e := range examples() {
		if rows := e.Truth(); len(rows) != 1 {
			t.Errorf("%s has the rows %+v", e.name, rows)
		}
	}
}

func TestExamplesAreTheSameEachTimeAndUntaughtActionsAreBackground(t *testing.T) {
	var videos [2][]byte
	for i := range videos {
		dir, all := t.TempDir(), examples()
		fall := slices.IndexFunc(all, func(e example) bool { return e.Performances[0].Action == scene.Falling })
		if err := write(t.Context(), dir, []example{all[0], all[fall]}); err != nil {
			t.Fatal(err)
		}
		set, err := dataset.Load(dir)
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
