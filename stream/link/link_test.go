package link_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"go.uber.org/goleak"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = natstest.Must

func dial(o link.Options) error {
	conn, err := link.Dialer{Options: o}.Dial()
	if err == nil {
		conn.Close()
	}
	return err
}

// operator returns a server's trust in a new operator, and a user's credentials file.
func operator(t *testing.T) (trust func(*server.Options), credentialsFile string) {
	operator, account, user := natstest.NewKey(t, nkeys.PrefixByteOperator), natstest.NewKey(t, nkeys.PrefixByteAccount), natstest.NewKey(t, nkeys.PrefixByteUser)
	accountJWT, err := jwt.NewAccountClaims(account.Public).Encode(operator.Pair)
	must(t, err)
	userJWT, err := jwt.NewUserClaims(user.Public).Encode(account.Pair)
	must(t, err)
	credentials, err := jwt.FormatUserConfig(userJWT, user.Seed)
	must(t, err)
	resolver := &server.MemAccResolver{}
	must(t, resolver.Store(account.Public, accountJWT))
	return func(o *server.Options) { o.TrustedKeys, o.AccountResolver = []string{operator.Public}, resolver }, natstest.File(t, credentials)
}

func TestEachLoginOpensAServerThatDemandsIt(t *testing.T) {
	key, certificate := natstest.NewKey(t, nkeys.PrefixByteUser), natstest.Certificate(t)
	trust, credentials := operator(t)
	password := func(o *server.Options) { o.Username, o.Password = "ann", "p@ss/word" }
	token := func(o *server.Options) { o.Authorization = "s3cret" }
	secure := func(verify bool) func(*server.Options) {
		config, err := server.GenTLSConfig(&server.TLSConfigOpts{
			CertFile: certificate.CertFile, KeyFile: certificate.KeyFile, CaFile: certificate.CAFile, Verify: verify,
		})
		must(t, err)
		return func(o *server.Options) { o.TLSConfig, o.TLSVerify = config, verify }
	}
	for name, c := range map[string]struct {
		demand        func(*server.Options)
		without, with link.Options
	}{
		"password":            {demand: password, with: link.Options{User: "ann", Password: "p@ss/word"}},
		"password in the URL": {demand: password, with: link.Options{URL: "nats://ann:p%40ss%2Fword@"}},
		"token":               {demand: token, with: link.Options{Token: "s3cret"}},
		"token in the URL":    {demand: token, with: link.Options{URL: "s3cret@"}},
		"credentials file":    {demand: trust, with: link.Options{CredentialsFile: credentials}},
		"TLS":                 {demand: secure(false), with: link.Options{URL: "tls://", TLS: link.TLS{CAFile: certificate.CAFile}}},
		"client certificate":  {demand: secure(true), without: link.Options{TLS: link.TLS{CAFile: certificate.CAFile}}, with: link.Options{TLS: certificate}},
		"NKey": {
			demand: func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: key.Public}} },
			with:   link.Options{NKeyFile: natstest.File(t, key.Seed)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			address := natstest.Run(t, natstest.CoreOnly, c.demand).Address()
			c.without.URL += address
			c.with.URL += address
			if dial(c.without) == nil {
				t.Error("connected without it")
			}
			must(t, dial(c.with))
		})
	}
}

func TestTLSIsNeverGivenUp(t *testing.T) {
	address := natstest.Run(t, natstest.CoreOnly).Address()
	for _, o := range []link.Options{{URL: "tls://" + address}, {URL: address, TLS: link.TLS{CAFile: natstest.Certificate(t).CAFile}}} {
		if err := dial(o); !errors.Is(err, nats.ErrSecureConnWanted) {
			t.Errorf("%s: %v", o, err)
		}
	}
}

func TestNoErrorShowsASecret(t *testing.T) {
	address := natstest.Run(t, natstest.CoreOnly, func(o *server.Options) { o.Authorization = "right" }).Address()
	refused := []link.Options{
		{URL: "nats://ann:hunter2@" + address}, {URL: "hunter2@" + address},
		{URL: address, Token: "hunter2"}, {URL: address, User: "ann", Password: "hunter2"},
	}
	for _, o := range refused {
		if err := dial(o); !errors.Is(err, nats.ErrAuthorization) || strings.Contains(fmt.Sprintf("%v %+v", err, o), "hunter2") {
			t.Errorf("%v: %v", o, err)
		}
	}
	for _, url := range []string{
		"nats://ann:hunter2%@host", "nats://ann:hunter2/x@host", "nats://ann:12/hunter2@host", "nats://ann:12#hunter2@host",
		"nats://hunter2,x@host", "nats://ann:hunter2@", "http://ann:hunter2@host", "nats://ann:hunter2@host:port",
	} {
		o := link.Options{URL: url}
		if err := o.Check(); err == nil || strings.Contains(fmt.Sprint(err, o), "hunter2") {
			t.Errorf("%s: %v, shown as %v", url, err, o)
		}
	}
}

func TestAnUnencodedPasswordIsNeverTakenForAServer(t *testing.T) {
	const characters = "#/?,@:% 1a"
	passwords := []string{"1234"}
	for i := 0; len(passwords[i]) < len("1234")+4; i++ {
		for _, c := range characters {
			passwords = append(passwords, passwords[i]+string(c))
		}
	}
	for _, scheme := range []string{"", "nats://", "ws://"} {
		for _, password := range passwords {
			o := link.Options{URL: scheme + "admin:" + password + "@host"}
			if err := o.Check(); err == nil && o.String() != cmp.Or(scheme, "nats://")+"host" || strings.Contains(fmt.Sprint(err, o), "1234") {
				t.Fatalf("%s leads to %v, with the error %v", o.URL, o, err)
			}
		}
	}
}

func TestCheckNamesTheSettingAtFault(t *testing.T) {
	for want, o := range map[string]link.Options{
		"more than one login": {URL: "token@host", Token: "other"},
		"user and password":   {User: "ann"},
		"key_file":            {TLS: link.TLS{CertFile: "cert.pem"}},
		"missing.pem":         {TLS: link.TLS{CAFile: "missing.pem"}},
		"missing.creds":       {CredentialsFile: "missing.creds"},
		"nkey_file":           {NKeyFile: natstest.File(t, []byte("no seed"))},
	} {
		if err := o.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

// A fleet follows the stream to end the events of a node that has died.
func TestFollowNamesAWorkQueueAndLeavesItAlone(t *testing.T) {
	js := natstest.Connect(t, natstest.Run(t).URL())
	queue, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "SITE", Retention: jetstream.WorkQueuePolicy})
	must(t, err)
	_, err = js.Publish(t.Context(), "SITE", nil)
	must(t, err)
	err = link.Follow(t.Context(), queue, jetstream.OrderedConsumerConfig{}, func(jetstream.Msg, uint64) { t.Error("read a message") })
	if !link.IsSetting(err) || !strings.Contains(err.Error(), "SITE has workqueue retention") {
		t.Errorf("got %v", err)
	}
}

func TestKeepLogsASessionThatAlwaysFailsOnce(t *testing.T) {
	var log natstest.Log
	dialer := link.Dialer{Options: link.Options{URL: natstest.Run(t, natstest.CoreOnly).URL()}, Logger: log.Logger()}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var sessions int
	must(t, dialer.Keep(ctx, func(context.Context, *link.Conn) error {
		if sessions++; sessions == 4 {
			stop()
		}
		return errors.New("not allowed")
	}))
	if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "not allowed") {
		t.Errorf("logged\n%s", text)
	}
}

func TestKeepMovesToTheServerThatIsUp(t *testing.T) {
	servers := [...]*natstest.Server{natstest.Run(t, natstest.CoreOnly), natstest.New(t, natstest.CoreOnly)}
	ctx, stop := context.WithCancel(t.Context())
	used, result := make(chan string), make(chan error)
	go func() {
		dialer := link.Dialer{Options: link.Options{URL: servers[0].URL() + ", " + servers[1].URL()}}
		result <- dialer.Keep(ctx, func(ctx context.Context, conn *link.Conn) error {
			used <- conn.ConnectedUrl()
			<-ctx.Done()
			return nil
		})
	}()
	for round := range 4 {
		up, down := servers[round%2], servers[1-round%2]
		if url := <-used; url != up.URL() {
			t.Errorf("round %d used %s", round, url)
		}
		if round == 3 {
			stop()
		}
		up.Stop()
		down.Start()
	}
	stop()
	must(t, <-result)
}
