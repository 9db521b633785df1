package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func TestEvalOfABundleWithoutItsNetworkReadsNoVideo(t *testing.T) {
	b, err := bundle.Load("../../internal/starter/testdata/format2-pullback.bundle")
	natstest.Must(t, err)
	folder := t.TempDir()
	path := filepath.Join(folder, "posture.bundle")
	b.Features.Network = feature.PoseNetwork
	natstest.Must(t, b.Save(path))
	command := exec.CommandContext(t.Context(), "trainer", "eval", rendered.Render(t, 1, scene.Waving), "--no-cache", "--bundle", path)
	command.Env = append(os.Environ(), modelfile.FolderVariable+"="+folder, modelfile.MirrorVariable+"="+modelfile.Off)
	out, err := command.CombinedOutput()
	if text := string(out); exitStatus(err) != 1 || !strings.Contains(text, modelfile.Name+", with SHA-256 "+feature.PoseNetwork+", in "+folder) || strings.Contains(text, "Reading") {
		t.Errorf("%v: %s", err, out)
	}
}
