package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// networkObject is the name of the pose network's file in the object store. It is there for
// nodes that cannot reach the internet, and is never deleted.
const networkObject = "network-" + feature.PoseNetwork

// putNetwork stores the network that a bundle needs, if this machine has it and the store does not.
func (s store) putNetwork(ctx context.Context, needs feature.Settings) error {
	if needs.Network == "" {
		return nil
	}
	if objects, err := s.js.ObjectStore(ctx, s.options.bucket()); err == nil {
		if _, err := objects.GetInfo(ctx, networkObject); err == nil {
			return nil
		}
	}
	if _, content, err := modelfile.Read(); err == nil {
		return s.put(ctx, networkObject, content)
	}
	return nil
}

// prepareNetwork gives this machine the network that a bundle needs: from the store, or else by a download.
func (s store) prepareNetwork(ctx context.Context, needs feature.Settings) error {
	log := link.OrDiscard(s.options.Logger)
	var unshared error
	if needs.Network == feature.PoseNetwork {
		if _, _, missing := modelfile.Read(); missing != nil {
			content, err := s.get(ctx, networkObject)
			if err == nil {
				err = modelfile.Save(content)
			}
			if err == nil {
				log.Info("took the pose network from the fleet's store")
			} else {
				unshared = fmt.Errorf("it cannot be had from the fleet's store either: %w", err)
			}
		}
	}
	if err := pose.Prepare(ctx, needs, modelfile.Log(log)); err != nil {
		return errors.Join(err, unshared)
	}
	return nil
}
