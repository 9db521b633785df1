// Package link connects to a NATS server: it holds the address and the
// credentials, keeps secrets out of errors, and reconnects for ever.
package link

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/kinetrace/kinetrace/stream/message"
)

// DefaultAddress is where the embedded server listens and subscribers look.
const DefaultAddress = "127.0.0.1:4222"

// Options says which server to use and how to log in. The zero value is the
// server at DefaultAddress, without credentials.
type Options struct {
	// URL is one server, or several of one cluster separated by commas. It may
	// hold "user:password@" or "token@".
	URL string `yaml:"url"`
	// Prefix begins every subject. The default is message.DefaultPrefix.
	Prefix string `yaml:"prefix"`

	User            string `yaml:"user"`
	Password        string `yaml:"password"`
	Token           string `yaml:"token"`
	NKeyFile        string `yaml:"nkey_file"`        // a user's NKey seed
	CredentialsFile string `yaml:"credentials_file"` // a user's JWT and seed

	TLS TLS `yaml:"tls"`
}

// TLS names PEM files. Setting any of them, or a tls:// URL, requires TLS.
type TLS struct {
	CAFile   string `yaml:"ca_file"` // trusted in place of the system's roots
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// SubjectPrefix returns Prefix or its default.
func (o Options) SubjectPrefix() string { return cmp.Or(o.Prefix, message.DefaultPrefix) }

// String returns the servers' URLs without credentials, so that printing
// Options shows no secret.
func (o Options) String() string {
	servers, _, err := o.parse()
	if err != nil {
		return "(invalid URL)"
	}
	return strings.Join(servers, ",")
}

// Check reports the first setting that cannot work. It reads the files that
// the options name, but uses no network.
func (o Options) Check() error {
	if err := message.CheckPrefix(o.SubjectPrefix()); err != nil {
		return err
	}
	_, _, err := o.client()
	return err
}

// errURL quotes nothing: in a URL that does not parse, any part may be a secret.
var errURL = errors.New("the NATS URL is not valid: write nats://host:port, and percent-encode any of , / ? # % in a password")

// parse splits URL into addresses and the login that it holds, if any. The
// NATS client never sees the two together, so its errors cannot show a secret.
func (o Options) parse() (servers []string, login *url.Userinfo, err error) {
	for raw := range strings.SplitSeq(cmp.Or(o.URL, DefaultAddress), ",") {
		raw = strings.TrimSpace(raw)
		if !strings.Contains(raw, "://") {
			raw = "nats://" + raw
		}
		u, err := url.Parse(raw)
		if err != nil || !isServer(u) {
			return nil, nil, errURL
		}
		if u.User != nil {
			// Refuse a later server with a new login: the comma before it may be part of a
			// password.
			if len(servers) > 0 && (login == nil || u.User.String() != login.String()) {
				return nil, nil, errURL
			}
			login, u.User = u.User, nil
		}
		servers = append(servers, u.String())
	}
	return servers, login, nil
}

func isServer(u *url.URL) bool {
	if u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return false
	}
	switch u.Scheme {
	case "nats", "tls":
		return u.Path == "" || u.Path == "/"
	case "ws", "wss":
		return true
	}
	return false
}

// client returns the addresses and the client options for login and TLS.
func (o Options) client() ([]string, []nats.Option, error) {
	servers, login, err := o.parse()
	if err != nil {
		return nil, nil, err
	}
	options, err := o.logins(login)
	if err != nil {
		return nil, nil, err
	}
	if o.TLS.CAFile != "" {
		options = append(options, nats.RootCAs(o.TLS.CAFile))
	}
	if (o.TLS.CertFile == "") != (o.TLS.KeyFile == "") {
		return nil, nil, errors.New("NATS TLS needs both cert_file and key_file, or neither")
	}
	if o.TLS.CertFile != "" {
		options = append(options, nats.ClientCert(o.TLS.CertFile, o.TLS.KeyFile))
	}
	var trial nats.Options
	for _, apply := range options {
		if err := apply(&trial); err != nil {
			return nil, nil, fmt.Errorf("NATS credentials: %w", err)
		}
	}
	return servers, options, nil
}

func (o Options) logins(inURL *url.Userinfo) ([]nats.Option, error) {
	var logins []nats.Option
	if password, ok := inURL.Password(); ok {
		logins = append(logins, nats.UserInfo(inURL.Username(), password))
	} else if inURL != nil {
		logins = append(logins, nats.Token(inURL.Username()))
	}
	if (o.User == "") != (o.Password == "") {
		return nil, errors.New("NATS needs both user and password, or neither")
	}
	if o.User != "" {
		logins = append(logins, nats.UserInfo(o.User, o.Password))
	}
	if o.Token != "" {
		logins = append(logins, nats.Token(o.Token))
	}
	if o.NKeyFile != "" {
		login, err := nats.NkeyOptionFromSeed(o.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("NATS nkey_file: %w", err)
		}
		logins = append(logins, login)
	}
	if o.CredentialsFile != "" {
		logins = append(logins, nats.UserCredentials(o.CredentialsFile))
	}
	if len(logins) > 1 {
		return nil, errors.New("NATS has more than one login: keep one of user, token, nkey_file, credentials_file and the URL's own")
	}
	return logins, nil
}

// IsLoopback reports whether host, a name or an IP address, is this machine's
// loopback interface.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (o Options) onLoopback() bool {
	servers, _, _ := o.parse()
	for _, server := range servers {
		if u, err := url.Parse(server); err != nil || !IsLoopback(u.Hostname()) {
			return false
		}
	}
	return true
}
