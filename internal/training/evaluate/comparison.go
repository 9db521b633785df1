package evaluate

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
)

// Comparison is the result of [Compare].
type Comparison struct {
	Rows   []Row          `json:"methods"`
	Chance score.Accuracy `json:"chance"`
	Clips  int            `json:"clips"`
	Folds  int            `json:"folds"`
	Notes  []string       `json:"notes"`
}

// Row is the result of one method.
type Row struct {
	Name string `json:"name"`
	// Accuracy is nil if the method failed, and Error then says why.
	*score.Accuracy
	Error string `json:"error,omitempty"`
	// Events is nil, and Seconds 0, for a base distance that was measured
	// along with its pullback.
	Events  *score.Events `json:"events,omitempty"`
	Seconds float64       `json:"seconds,omitempty"`
}

// Sets holds one data set, decoded once for each feature setting that the methods use.
type Sets map[feature.Settings]*featurecache.Set

// Compare cross-validates each method on at most this many folds. A method that
// fails does not stop the others: see [Comparison.Err].
func Compare(ctx context.Context, decoded Sets, methods []Method, folds int, progress featurecache.Progress) (*Comparison, error) {
	c := &Comparison{Notes: []string{}}
	plans, planOf := plan(methods, folds)
	c.Rows = make([]Row, len(methods))
	var done, total float64
	for _, plan := range plans {
		total += effort(plan)
	}
	for p, plan := range plans {
		started := time.Now()
		e, err := CrossValidate(ctx, decoded[plan.Settings.Features], plan, func(share float64) {
			progress((done + share*effort(plan)) / total)
		})
		done += effort(plan)
		if ctx.Err() != nil || errors.Is(err, ErrOneGroup) {
			return nil, errors.Join(ctx.Err(), err)
		}
		if err == nil && c.Folds == 0 {
			c.Chance, c.Clips, c.Folds, c.Notes = e.Chance, e.Clips, e.Folds, e.Notes
		}
		for i, m := range methods {
			switch {
			case planOf[i] != p:
			case err != nil:
				c.Rows[i] = Row{Name: m.Name, Error: err.Error()}
			case m.Base:
				c.Rows[i] = Row{Name: m.Name, Accuracy: e.Base}
			default:
				c.Rows[i] = Row{Name: m.Name, Accuracy: &e.Accuracy, Events: &e.Events, Seconds: time.Since(started).Seconds()}
			}
		}
	}
	if c.Folds == 0 {
		return nil, c.Err()
	}
	return c, nil
}

// effort is a plan's relative running time, as measured roughly on real video.
func effort(plan Plan) float64 {
	return map[string]float64{"pullback": 6, "paper": 2.5, "generative": 1}[plan.Settings.Method]
}

// plan returns one plan for each distinct setting among the methods, and the index of each method's
// plan.
func plan(methods []Method, folds int) (plans []Plan, planOf []int) {
	for _, m := range methods {
		p := slices.IndexFunc(plans, func(p Plan) bool { return reflect.DeepEqual(p.Settings, m.Settings) })
		if p < 0 {
			p, plans = len(plans), append(plans, Plan{Settings: m.Settings, Folds: folds})
		}
		plans[p].Base, planOf = plans[p].Base || m.Base, append(planOf, p)
	}
	return plans, planOf
}

// Err names each method that failed, with the cause.
func (c *Comparison) Err() (err error) {
	for _, row := range c.Rows {
		if row.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s: %s", row.Name, row.Error))
		}
	}
	return err
}
