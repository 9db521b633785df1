package main

import (
	"os"
	"path/filepath"
	"testing"
)

// TestAccuracyOnRealVideo holds the default settings to their targets.
func TestAccuracyOnRealVideo(t *testing.T) {
	data := os.Getenv("KINETRACE_DATA")
	if data == "" {
		t.Skip("KINETRACE_DATA does not name a folder with the sets ut-interaction, youtube and kth, which may not be redistributed")
	}
	if testing.Short() {
		t.Skip("it takes minutes, and -short is set")
	}
	manifest := func(t *testing.T, name string) string {
		path := filepath.Join(data, name)
		if _, err := os.Stat(path); err != nil {
			t.Skipf("KINETRACE_DATA lacks this set: %v", err)
		}
		return path
	}
	reaches := func(t *testing.T, key string, target float64, args ...string) {
		got, err := jsonNumber(trainer(t, append([]string{"eval", "--json", "--no-cache"}, args...)...), key)
		if t.Logf("%s is %.3f", key, got); err != nil || got < target {
			t.Errorf("the target is %.2f: %v", target, err)
		}
	}
	for name, target := range map[string]float64{"ut-interaction": 0.90, "youtube": 0.68} {
		t.Run(name, func(t *testing.T) {
			reaches(t, "clip_accuracy", target, manifest(t, name+"/labels.csv"), "--folds", "all")
		})
	}
	t.Run("kth", func(t *testing.T) {
		bundle := filepath.Join(t.TempDir(), "kth.bundle")
		trainer(t, "train", manifest(t, "kth/train.csv"), "-o", bundle, "--no-cache")
		reaches(t, "events.f1", 0.85, manifest(t, "kth/validation.csv"), "--bundle", bundle)
	})
}
