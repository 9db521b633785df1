package starter

import (
	"errors"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func TestWithoutTheNetworkTheStarterUsesMotionAloneAndSaysWhy(t *testing.T) {
	t.Setenv(modelfile.FolderVariable, t.TempDir())
	t.Setenv(modelfile.MirrorVariable, modelfile.Off)
	b, err := bundle.Decode(withPosture)
	must(t, err)
	b.Features.Network = feature.PoseNetwork
	file, err := b.Encode()
	must(t, err)
	c, err := choose(file, motionOnly, func(s feature.Settings) error { return pose.Prepare(t.Context(), s, nil) })
	if must(t, err); c.Features.Network != "" || !errors.Is(c.NoPosture, modelfile.ErrMissing) {
		t.Errorf("without the network, it needs %q: %v", c.Features.Network, c.NoPosture)
	}
	c, err = choose(file, motionOnly, func(feature.Settings) error { return nil })
	if must(t, err); c.Features.Network == "" || c.NoPosture != nil {
		t.Errorf("with the network, it needs %q: %v", c.Features.Network, c.NoPosture)
	}
}
