package broker_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"go.uber.org/goleak"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const anyPort = "127.0.0.1:0"

var must = natstest.Must

func connect(t *testing.T, dialer link.Dialer) *link.Conn {
	t.Helper()
	conn, err := dialer.Dial()
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestTakenPortIsAnErrorUnlessAnyPortWillDo(t *testing.T) {
	taken := natstest.Run(t, natstest.CoreOnly)
	for _, storeDir := range []string{"", t.TempDir()} {
		var log natstest.Log
		o := broker.Options{Listen: taken.Address(), StoreDir: storeDir, Logger: log.Logger()}
		if _, err := broker.Start(o); err == nil || !strings.Contains(err.Error(), "in use") {
			t.Errorf("got %v", err)
		}
		o.AnyPort = true
		b, err := broker.Start(o)
		must(t, err)
		if b.URL() == taken.URL() {
			t.Errorf("both are at %s", b.URL())
		}
		log.Await(t, b.URL())
		connect(t, link.Dialer{Options: link.Options{URL: b.URL()}})
		must(t, b.Close())
	}
}

func TestOnlyLoopbackNeedsNoCredentials(t *testing.T) {
	for listen, loopback := range map[string]bool{
		"127.0.0.1:1": true, "localhost:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false, "hub:1": false,
	} {
		if err := (broker.Options{Listen: listen}).Check(); (err == nil) != loopback {
			t.Errorf("%s without credentials: %v", listen, err)
		}
		must(t, broker.Options{Listen: listen, Access: link.Options{Token: "s3cret"}}.Check())
	}
}

func TestClientsNeedTheLoginAndTheBusHasIt(t *testing.T) {
	for name, access := range map[string]link.Options{
		"password": {User: "ann", Password: "s3cret"},
		"token":    {Token: "s3cret"},
		"NKey":     {NKeyFile: natstest.File(t, natstest.NewKey(t, nkeys.PrefixByteUser).Seed)},
		"TLS":      {Token: "s3cret", TLS: natstest.Certificate(t)},
	} {
		t.Run(name, func(t *testing.T) {
			var log natstest.Log
			b, err := broker.Start(broker.Options{Listen: anyPort, Access: access, Logger: log.Logger()})
			must(t, err)
			defer func() { must(t, b.Close()) }()
			access.URL = b.URL()
			for _, token := range []string{"", "s3cret-mistyped"} {
				wrong := link.Dialer{Options: link.Options{URL: b.URL(), TLS: access.TLS, Token: token}}
				if _, err := wrong.Dial(); !errors.Is(err, nats.ErrAuthorization) {
					t.Errorf("with the token %q: %v", token, err)
				}
			}
			if log.Await(t, "authentication error"); strings.Contains(log.String(), "s3cret") {
				t.Errorf("a secret shows in\n%s", &log)
			}
			connect(t, link.Dialer{Options: access})
			connect(t, b.Dialer())
		})
	}
}

func TestCloseWaitsForASubscriberThatIsBehind(t *testing.T) {
	b, err := broker.Start(broker.Options{Listen: anyPort})
	must(t, err)
	subscriber, err := net.Dial("tcp", strings.TrimPrefix(b.URL(), "nats://"))
	must(t, err)
	defer func() { must(t, subscriber.Close()) }()
	_, err = fmt.Fprint(subscriber, "CONNECT {\"verbose\":false}\r\nSUB a 1\r\nPING\r\n")
	must(t, err)
	reader := bufio.NewReader(subscriber)
	for line := ""; line != "PONG\r\n"; {
		line, err = reader.ReadString('\n')
		must(t, err)
	}

	const megabytes = 24 // more than the sockets hold
	conn := connect(t, b.Dialer())
	for range megabytes {
		must(t, conn.Publish("a", make([]byte, 1<<20)))
	}
	must(t, conn.Flush())
	closed := make(chan error)
	go func() { closed <- b.Close() }()
	if n, err := io.Copy(io.Discard, reader); n < megabytes<<20 {
		t.Errorf("read %d bytes: %v", n, err)
	}
	must(t, <-closed)
}
