package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// capped returns a trainer command with too little memory to load the oversized inputs.
func capped(ctx context.Context, args ...string) *exec.Cmd {
	script := `ulimit -d 600000 && exec trainer "$@"` // in kB
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		script = `exec trainer "$@"` // the race detector maps more than that
	}
	command := exec.CommandContext(ctx, "sh", slices.Concat([]string{"-c", script, "sh"}, args)...)
	command.Env = append(os.Environ(), "GOMAXPROCS=2") // each thread's stack counts
	return command
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	const (
		header       = "path,label,start,end\n"
		bundleHeader = "kinetrace bundle\n\x00\x00\x00\x01"
		asData       = "train input -o out --no-cache"
		asConfig     = "train two.csv -o out --no-cache --config input"
		asVideo      = "train two.csv -o out --no-cache"
		asBundle     = "inspect input"
	)
	sealed := func(body string) string {
		sum := sha256.Sum256([]byte(bundleHeader + body))
		return bundleHeader + body + string(sum[:])
	}
	labels := lines(dataset.MaxLabels+1, func(i int) string { return fmt.Sprintf("two.csv,label%d,%d,%d", i, i, i+1) })
	aliases := lines(30, func(i int) string {
		return fmt.Sprintf("  - &a%d {<<: [%s]}", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	})
	for name, c := range map[string]struct {
		args, content string
		// size, if set, is the length to which the content is padded.
		size int64
		want string
	}{
		"resolution":     {asVideo, fmt.Sprintf("YUV4MPEG2 W8192 H%d F25:1 Cmono\nFRAME\n", capture.MaxPixels/8192+1), 0, "over the limit"},
		"labels":         {asData, header + labels, 0, "more than the limit of 256"},
		"rows":           {asData, header + strings.Repeat("a,b\n", dataset.MaxRows+1), 0, "limit of 200000 rows"},
		"manifest size":  {asData, header, dataset.MaxManifestBytes + 1, "limit of 32 MiB"},
		"config size":    {asConfig, "seed: 1\n", config.MaxBytes + 1, "a config may have at most"},
		"config nesting": {asConfig, "seed: " + strings.Repeat("[", 20_000), 0, "nested too deeply"},
		"config aliases": {asConfig, "pullback:\n  <<:\n  - &a0 {states: 3}\n" + aliases, 0, "alias"},
		"bundle size":    {asBundle, bundleHeader, bundle.MaxBytes + 1, "at most 256 MB"},
		"bundle's lists": {asBundle, sealed("\xa1\x66labels\x9a\x03\x00\x00\x00"), 0, "the bundle is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, content := range map[string]string{"input": c.content, "two.csv": header + "input,a,0,1\ninput,a,1,2\n"} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if err := os.Truncate(filepath.Join(dir, "input"), max(c.size, int64(len(c.content)))); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			command := capped(ctx, strings.Fields(c.args)...)
			command.Dir = dir
			if out, err := command.CombinedOutput(); exitStatus(err) != 1 || !strings.Contains(string(out), "input") || !strings.Contains(string(out), c.want) {
				t.Errorf("got %v, want status 1 and %q in:\n%.1000s", err, c.want, out)
			}
		})
	}
}
