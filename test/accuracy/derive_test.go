package accuracy

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
)

// whole returns a video with one label throughout.
func whole(path, label, group string) dataset.Video {
	return dataset.Video{Path: path, Name: path, Group: group, Rows: []dataset.Row{{Label: label, End: math.Inf(1), Place: path}}}
}

// recipe describes a derived video, and the ffmpeg arguments that make it from others.
type recipe struct {
	dataset.Video
	inputs []dataset.Video
	filter string
	// options, if set, take the filter's place, and end with the file's extension.
	options []string
}

func cook(t *testing.T, recipes []recipe) []dataset.Video {
	dir, made := t.TempDir(), make([]dataset.Video, len(recipes))
	err := model.Parallel(t.Context(), len(recipes), func(i int) error {
		made[i] = recipes[i].Video
		options := recipes[i].options
		if options == nil {
			options = []string{"-filter_complex", recipes[i].filter, "-preset", "veryfast", "-crf", "18", ".mp4"}
		}
		made[i].Name = fmt.Sprint(i, options[len(options)-1])
		made[i].Path = filepath.Join(dir, made[i].Name)
		args := []string{"-v", "error"}
		for _, input := range recipes[i].inputs {
			args = append(args, "-i", input.Path)
		}
		args = append(append(args, options[:len(options)-1]...), "-threads", "1", made[i].Path)
		if out, err := exec.CommandContext(t.Context(), "ffmpeg", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("ffmpeg: %w: %s", err, out)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func filtered(t *testing.T, videos []dataset.Video, filter string) []dataset.Video {
	var recipes []recipe
	for _, v := range videos {
		recipes = append(recipes, recipe{Video: v, inputs: []dataset.Video{v}, filter: filter})
	}
	return cook(t, recipes)
}

// encoded returns a video once for each list of ffmpeg's options. See [recipe.options].
func encoded(t *testing.T, v dataset.Video, each [][]string) []dataset.Video {
	var recipes []recipe
	for _, options := range each {
		recipes = append(recipes, recipe{Video: v, inputs: []dataset.Video{v}, options: options})
	}
	return cook(t, recipes)
}

func labelled(videos []dataset.Video, label string) []dataset.Video {
	return slices.DeleteFunc(slices.Clone(videos), func(v dataset.Video) bool { return v.Rows[0].Label != label })
}

// tiled arranges walking and running videos in a chessboard pattern, so that neighbouring tiles
// show different people and places. A video that ends early keeps showing its last frame.
func tiled(t *testing.T, videos []dataset.Video, across, down int) []dataset.Video {
	queues := [2][]dataset.Video{labelled(videos, "walking"), labelled(videos, "running")}
	slices.Reverse(queues[1])
	var recipes []recipe
	for len(queues[0])+len(queues[1]) >= across*down {
		var r recipe
		var layout []string
		for tile := range across * down {
			x, y := tile%across, tile/across
			queue := &queues[(x+y+len(recipes))%2]
			v := (*queue)[0]
			*queue, r.inputs = (*queue)[1:], append(r.inputs, v)
			layout = append(layout, []string{"0", "w0"}[x]+"_"+[]string{"0", "h0"}[y])
			for _, row := range v.Rows {
				row.Box = &dataset.Box{X: float64(x) / float64(across), Y: float64(y) / float64(down), W: 1 / float64(across), H: 1 / float64(down)}
				r.Rows = append(r.Rows, row)
			}
		}
		slices.SortStableFunc(r.Rows, func(a, b dataset.Row) int { return cmp.Compare(a.Start, b.Start) })
		r.filter = fmt.Sprintf("xstack=inputs=%d:layout=%s", len(layout), strings.Join(layout, "|"))
		recipes = append(recipes, r)
	}
	return cook(t, recipes)
}

// joined makes a label of each order of actions. It takes one clip of each action
// from a group, and joins those same clips in each of the orders.
func joined(t *testing.T, videos []dataset.Video, orders ...[]string) []dataset.Video {
	type source struct{ group, action string }
	clips := map[source][]dataset.Video{}
	for _, v := range videos {
		key := source{v.Group, v.Rows[0].Label}
		clips[key] = append(clips[key], v)
	}
	var recipes []recipe
	turns := map[string]int{} // by group
	for _, first := range labelled(videos, orders[0][0]) {
		group, turn := first.Group, turns[first.Group]
		turns[group]++
		if slices.ContainsFunc(orders[0], func(action string) bool { return len(clips[source{group, action}]) <= turn }) {
			continue
		}
		for _, order := range orders {
			r, parts := recipe{Video: whole("", strings.Join(order, " then "), group)}, ""
			for i, action := range order {
				r.inputs = append(r.inputs, clips[source{group, action}][turn])
				r.filter += fmt.Sprintf("[%d]scale=320:240,setsar=1,fps=25[part%[1]d];", i)
				parts += fmt.Sprintf("[part%d]", i)
			}
			r.filter += fmt.Sprintf("%sconcat=n=%d", parts, len(order))
			recipes = append(recipes, r)
		}
	}
	return cook(t, recipes)
}
