package evaluate

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/train"
)

func picked(t *testing.T, user train.Settings, variants bool, patterns ...string) []Method {
	t.Helper()
	paper, err := config.Paper()
	if err != nil {
		t.Fatal(err)
	}
	methods, err := Pick(Methods(user, paper, variants), patterns)
	if err != nil {
		t.Fatal(err)
	}
	return methods
}

func TestEachMethodIsValidAndOnlyTheBaseSharesItsTraining(t *testing.T) {
	for variants, want := range map[bool]int{false: 14, true: 30} {
		methods, names := picked(t, train.Default(), variants), map[string]bool{}
		for _, m := range methods {
			names[m.Name] = true
			for key, err := range m.Settings.Check() {
				if err != nil {
					t.Errorf("%s: %s: %v", m.Name, key, err)
				}
			}
		}
		plans, planOf := plan(methods, 5)
		if len(names) != want || len(plans) != want-1 || planOf[0] != planOf[1] || !plans[0].Base || plans[1].Base {
			t.Errorf("%d names have the plans %v", len(names), planOf)
		}
	}
}

func TestThePapersRowIsItsConfigWithTheUsersSeed(t *testing.T) {
	want, err := config.Trainer("../../../configs/paper.yaml")
	if err != nil {
		t.Fatal(err)
	}
	user := train.Default()
	user.Seed, want.Seed = 7, 7
	user.Paper.States, user.Vocabulary.Words, user.Features.Pixels = 2, 16, 5000
	if got := picked(t, user, false, "paper-grid")[0].Settings; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestPickKeepsTheOrderAndRefusesAPatternThatMatchesNothing(t *testing.T) {
	var names []string
	for _, m := range picked(t, train.Default(), false, "state-*", " default", "state-power") {
		names = append(names, m.Name)
	}
	if want := []string{"default", "state-linear", "state-power"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	for _, pattern := range []string{"state", "[", ""} {
		if _, err := Pick([]Method{{Name: "state-power"}}, []string{pattern}); err == nil {
			t.Errorf("%q is accepted", pattern)
		}
	}
}

func TestARowIsWhatEvalGivesAndOneFailureDoesNotStopTheOthers(t *testing.T) {
	f, methods := rendered.New(t, 4, scene.Walking, scene.Waving), picked(t, train.Default(), false, "fisher-*")
	methods[0].Settings.Generative.Costs = nil
	var shares []float64
	c, err := Compare(t.Context(), Sets{f.Features: f}, methods, 2, func(share float64) { shares = append(shares, share) })
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Err(); c.Rows[0].Accuracy != nil || err == nil || !strings.HasPrefix(err.Error(), "fisher-linear: ") {
		t.Errorf("got %+v, %v", c.Rows[0], err)
	}
	e, err := CrossValidate(t.Context(), f, Plan{Settings: methods[1].Settings, Folds: 2}, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	if row := c.Rows[1]; *row.Accuracy != e.Accuracy || *row.Events != e.Events || c.Clips != 8 {
		t.Errorf("got %+v, want %+v", row.Accuracy, e.Accuracy)
	}
	if !slices.IsSorted(shares) || slices.Max(shares) != 1 {
		t.Errorf("progress %v", shares)
	}
}
