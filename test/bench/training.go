package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// training times the trainer on a set, from its cache, on one core, and on ten times the set.
func (b *bench) training(data string) error {
	tenfold, err := b.multiply(data, 10)
	if err != nil {
		return err
	}
	table, cache := newTable(), filepath.Join(b.dir, "cache")
	fmt.Fprintln(table, "\ntrainer train\tseconds\tover the first\tMB")
	var first cost
	for _, run := range []struct {
		name, data, cache string
		env               []string
	}{
		{"with an empty cache", data, "--cache=" + cache, nil},
		{"from cached features", data, "--cache=" + cache, nil},
		{"on one core", data, "--no-cache", []string{"GOMAXPROCS=1"}},
		{"on ten times the set", tenfold, "--no-cache", nil},
	} {
		c, err := measure(command(run.env, "bin/trainer", "train", run.data, run.cache, "-o", filepath.Join(b.dir, "trained.bundle")))
		if err != nil {
			return err
		}
		if first.wall == 0 {
			first = c
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.2fx\t%.0f\n", run.name, c.wall.Seconds(), c.wall.Seconds()/first.wall.Seconds(), c.megabytes)
	}
	return table.Flush()
}

// multiply writes a set with several copies of each video, and returns its manifest. Each copy ends
// in different padding, so that the feature cache treats them as different videos.
func (b *bench) multiply(data string, times int) (string, error) {
	set, err := dataset.Load(data)
	if err != nil {
		return "", err
	}
	var copies []dataset.Video
	for _, video := range set.Videos {
		content, err := os.ReadFile(video.Path)
		for k := 0; err == nil && k < times; k++ {
			video.Name = fmt.Sprint("copy", len(copies), filepath.Ext(video.Path))
			copies, err = append(copies, video), os.WriteFile(filepath.Join(b.dir, video.Name), content, 0o600)
			content = append(content, 0)
		}
		if err != nil {
			return "", err
		}
	}
	manifest, err := os.Create(filepath.Join(b.dir, "copies.csv"))
	if err != nil {
		return "", err
	}
	defer manifest.Close()
	return manifest.Name(), dataset.WriteManifest(manifest, copies)
}
