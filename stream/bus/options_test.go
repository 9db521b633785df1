package bus_test

import (
	"net/url"
	"testing"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestASubscriberWithTheSameOptionsReachesTheEmbeddedServer(t *testing.T) {
	certificate := natstest.Certificate(t)
	certificate.CAFile = ""
	options := bus.Options{Options: link.Options{Token: "secret", TLS: certificate}, Listen: "127.0.0.1:0"}
	b, err := bus.Open(t.Context(), options)
	natstest.Must(t, err)
	defer b.Close()
	address, err := url.Parse(b.URL())
	natstest.Must(t, err)
	options.Listen = "0.0.0.0:" + address.Port() // as for a server that other machines use too
	conn, err := link.Dialer{Options: options.Subscriber()}.Dial()
	natstest.Must(t, err)
	conn.Close()
}
