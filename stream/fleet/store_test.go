package fleet

import (
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func TestAFleetFitsWhatTheServerAllows(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]natstest.Setup{
		"a small account":   {Account: "max_bytes_required: true, max_file: 16MB"},
		"a small server":    {Account: "max_bytes_required: true", JetStream: "max_file_store: 64MB"},
		"a server of 1 GiB": {JetStream: "max_file_store: 1GB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := natstest.Configure(t, setup).URL
			// The stream of events comes first, and must leave room.
			b, err := bus.Open(t.Context(), bus.Options{Options: link.Options{URL: url}})
			must(t, err)
			must(t, b.Close())
			s := newTestFleet(t, url)
			published := newBundle(t, 1)
			if _, _, missing := modelfile.Read(); missing == nil {
				published.Features.Network = feature.PoseNetwork // for which the small server has no room
				_, err = published.Encode()
				must(t, err)
			}
			s.apply(Cameras{Each: cameras(2), Bundle: published})
			s.join("a", 2)
			s.await(map[string]int{"a": 2})
		})
	}
}
