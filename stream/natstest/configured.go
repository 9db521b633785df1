package natstest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// programVariable names a nats-server program for Configure to run, such as an older release.
const programVariable = "KINETRACE_TEST_NATS_SERVER"

// Setup holds parts of a server's config file, in the syntax of that file.
type Setup struct {
	Server      string // at the top level
	JetStream   string // the server's limits
	Account     string // the account's limits
	Permissions string // of the login in Configured.Login
}

// Configured is a server with a config file. Clients of URL have the same account
// as those of Login, and may do anything.
type Configured struct {
	URL, Login string

	t            testing.TB
	dir, address string
	reload       func() error
}

// Configure returns a started server that stops with the test.
func Configure(t testing.TB, setup Setup) *Configured {
	t.Helper()
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	c := &Configured{URL: "nats://" + address, Login: "nats://recognizer:s3cr3t@" + address, t: t, dir: t.TempDir(), address: address}
	path := c.write(setup)
	if program := os.Getenv(programVariable); program != "" {
		command := exec.CommandContext(t.Context(), program, "--config", path)
		Must(t, command.Start())
		t.Cleanup(func() { _ = command.Wait() }) // it was killed
		c.reload = func() error { return command.Process.Signal(syscall.SIGHUP) }
	} else {
		options, err := server.ProcessConfigFile(path)
		Must(t, err)
		options.NoSigs, options.NoLog = true, true
		s, err := server.NewServer(options)
		Must(t, err)
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		c.reload = s.Reload
	}
	Await(t, "the server to listen", func() bool {
		js, err := connect(c.URL)
		if err == nil {
			js.Conn().Close()
		}
		return err == nil
	})
	return c
}

func (c *Configured) write(setup Setup) (path string) {
	path = filepath.Join(c.dir, "nats.conf")
	limits, permissions := "enabled", ""
	if setup.Account != "" {
		limits = "{" + setup.Account + "}"
	}
	if setup.Permissions != "" {
		permissions = ", permissions: {" + setup.Permissions + "}"
	}
	Must(c.t, os.WriteFile(path, fmt.Appendf(nil, `listen: %q
%s
jetstream: {store_dir: %q
%s}
no_auth_user: operator
accounts: {SITE: {jetstream: %s, users: [{user: operator, password: pw}, {user: recognizer, password: s3cr3t%s}]}}
`, c.address, setup.Server, c.dir, setup.JetStream, limits, permissions), 0o600))
	return path
}

// Reload rewrites the config file, and makes the running server load it.
func (c *Configured) Reload(setup Setup) {
	c.t.Helper()
	c.write(setup)
	Must(c.t, c.reload())
}
